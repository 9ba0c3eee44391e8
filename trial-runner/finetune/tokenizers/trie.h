/* Byte strings to numbers. An edge is (node, byte) -> (child, the number that ends there or -1). */
#pragma once

#include "trial-runner/finetune/tokenizers/pair_table.h"
#include "trial-runner/finetune/tokenizers/unicode.h"

typedef PairTable Trie;

enum { TRIE_ROOT = 0 };

/* Replaces an earlier number. An empty text is ignored. */
void trie_add(Trie *trie, Text text, int32_t token);
/* The node that `text` leads to, or -1. */
int32_t trie_node(const Trie *trie, Text text);
/* The number of the longest string that continues from `node` with the start of `text`, or -1. */
int32_t trie_longest(const Trie *trie, int32_t node, Text text, size_t *length);
/* The number of exactly this string, or -1. */
int32_t trie_find(const Trie *trie, Text text);

static inline const PairEntry *trie_edge(const Trie *trie, int32_t node, char byte) {
    return pair_table_find(trie, node, (uint8_t)byte);
}

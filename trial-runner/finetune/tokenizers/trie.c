#include "trial-runner/finetune/tokenizers/trie.h"

void trie_add(Trie *trie, Text text, int32_t token) {
    PairEntry *edge = NULL;
    for (const char *at = text.start; at < text.end; at++) {
        edge = pair_table_add(trie, edge ? edge->link : TRIE_ROOT, (uint8_t)*at);
        if (edge->link < 0)
            edge->link = (int32_t)trie->count;
    }
    if (edge)
        edge->token = token;
}

int32_t trie_node(const Trie *trie, Text text) {
    int32_t node = TRIE_ROOT;
    for (const char *at = text.start; at < text.end && node >= 0; at++) {
        const PairEntry *edge = trie_edge(trie, node, *at);
        node = edge ? edge->link : -1;
    }
    return node;
}

int32_t trie_longest(const Trie *trie, int32_t node, Text text, size_t *length) {
    int32_t token = -1;
    for (const char *at = text.start; at < text.end; at++) {
        const PairEntry *edge = trie_edge(trie, node, *at);
        if (!edge)
            break;
        node = edge->link;
        if (edge->token >= 0) {
            token = edge->token;
            *length = (size_t)(at + 1 - text.start);
        }
    }
    return token;
}

int32_t trie_find(const Trie *trie, Text text) {
    size_t length = 0;
    int32_t token = trie_longest(trie, TRIE_ROOT, text, &length);
    return length == text_size(text) ? token : -1;
}

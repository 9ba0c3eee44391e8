/* A hash table from two numbers to two numbers, for a trie's edges and BPE's merges. Its entries
 * lie in one block and look-ups inline, which a GHashTable can't offer these inner loops. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t key; /* 0 in an empty slot */
    int32_t link; /* an edge's child, or a merge's rank */
    int32_t token;
} PairEntry;

typedef struct {
    PairEntry *slots;
    size_t mask, count;
} PairTable;

/* It grows past `expected` entries if it must. */
PairTable pair_table_make(size_t expected);
void pair_table_clear(PairTable *table);

/* Both numbers are 0 or more. A new entry holds -1 twice. It moves with the next addition. */
PairEntry *pair_table_add(PairTable *table, int32_t left, int32_t right);

static inline uint64_t pair_key(int32_t left, int32_t right) {
    return ((uint64_t)left + 1) << 32 | (uint32_t)right;
}

static inline PairEntry *pair_table_slot(const PairTable *table, uint64_t key) {
    size_t index = (key ^ key >> 21) * 0x9e3779b97f4a7c15ULL >> 32 & table->mask;
    while (table->slots[index].key && table->slots[index].key != key)
        index = (index + 1) & table->mask;
    return &table->slots[index];
}

static inline const PairEntry *pair_table_find(const PairTable *table, int32_t left,
                                               int32_t right) {
    const PairEntry *entry = pair_table_slot(table, pair_key(left, right));
    return entry->key ? entry : NULL;
}

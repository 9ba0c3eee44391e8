#include "trial-runner/finetune/tokenizers/pair_table.h"

#include <glib.h>

PairTable pair_table_make(size_t expected) {
    size_t capacity = (size_t)1 << g_bit_storage(expected + expected / 2 + 8);
    return (PairTable){g_new0(PairEntry, capacity), capacity - 1, 0};
}

void pair_table_clear(PairTable *table) {
    g_clear_pointer(&table->slots, g_free);
}

static void grow(PairTable *table) {
    PairTable larger = pair_table_make(table->mask);
    for (const PairEntry *entry = table->slots; entry <= table->slots + table->mask; entry++)
        if (entry->key)
            *pair_table_slot(&larger, entry->key) = *entry;
    larger.count = table->count;
    pair_table_clear(table);
    *table = larger;
}

PairEntry *pair_table_add(PairTable *table, int32_t left, int32_t right) {
    if (table->count > table->mask / 4 * 3)
        grow(table);
    PairEntry *entry = pair_table_slot(table, pair_key(left, right));
    if (!entry->key) {
        *entry = (PairEntry){pair_key(left, right), -1, -1};
        table->count++;
    }
    return entry;
}

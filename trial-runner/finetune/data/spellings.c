#include "trial-runner/finetune/data/spellings.h"

#include "trial-runner/finetune/data/trimming.h"

static void spelling_free(void *spelling) {
    g_free(((Spelling *)spelling)->text);
    g_free(spelling);
}

static void count_cell(Spellings *spellings, const char *cell, const Source *source,
                       uint32_t line) {
    Spelling *spelling = g_hash_table_lookup(spellings->by_cell, cell);
    if (!spelling) {
        spelling = g_new(Spelling, 1);
        *spelling = (Spelling){text_trimmed(cell), .source = source, .line = line};
        g_ptr_array_add(spellings->all, spelling);
        g_hash_table_insert(spellings->by_cell, (char *)cell, spelling);
    }
    spelling->rows++;
    spelling->train_rows += source->part == PART_TRAIN;
    spellings->train_rows += source->part == PART_TRAIN;
}

Spellings spellings_gather(const Sources *sources) {
    Spellings spellings = {g_ptr_array_new_with_free_func(spelling_free),
                           g_hash_table_new(g_str_hash, g_str_equal)};
    for (const Source *source = sources->parts; source < sources->parts + PART_COUNT; source++)
        for (size_t row = 0; source->table && row < table_rows(source->table); row++) {
            const char *cell = table_cell(source->table, row, sources->text_columns);
            if (cell)
                count_cell(&spellings, cell, source, table_line(source->table, row));
        }
    return spellings;
}

void spellings_clear(Spellings *spellings) {
    g_clear_pointer(&spellings->all, g_ptr_array_unref);
    g_clear_pointer(&spellings->by_cell, g_hash_table_unref);
}

GPtrArray *spellings_in_use(const Spellings *spellings) {
    GPtrArray *used = g_ptr_array_new();
    EACH_SPELLING (spelling, spellings->all)
        if (spelling->kind == SPELLING_LABEL && *spelling->text)
            g_ptr_array_add(used, spelling);
    return used;
}

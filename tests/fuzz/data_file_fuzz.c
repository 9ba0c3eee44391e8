/* CSV, TSV and JSON Lines under each way of asking for columns. What is read must be UTF-8, in the
 * order of its lines. */
#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "trial-runner/finetune/data/source_text.h"
#include "trial-runner/finetune/data/table.h"

static void read_table(const char *text, const TableRequest *request) {
    Error error;
    g_autoptr(DataTable) table = table_parse(text, "rows", request, &error);
    g_assert(table || error.kind == ERROR_INPUT);
    for (size_t row = 0; table && row < table_rows(table); row++) {
        g_assert(row == 0 || table_line(table, row) > table_line(table, row - 1));
        for (size_t column = 0; column < table->columns; column++) {
            const char *cell = table_cell(table, row, column);
            g_assert(!cell || g_utf8_validate(cell, -1, NULL));
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const Column named[] = {{"text", "finetune.text"}, {"label", "finetune.label"}};
    static const Column numbered[] = {{"2", "finetune.text"}, {"1", "finetune.label"}};
    Error error;
    char *bytes = g_malloc0(size + 1);
    memcpy(bytes, data, size);
    g_autofree char *text = source_text_decode(bytes, size, size % 8 ? NULL : "cp1252", &error);
    if (text) {
        read_table(text, &(TableRequest){named, 2, .header = true});
        read_table(text, &(TableRequest){numbered, 2, .quoting = size % 3});
    }
    return 0;
}

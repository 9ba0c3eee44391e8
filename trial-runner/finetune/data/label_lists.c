#include "trial-runner/finetune/data/label_lists.h"

#include <string.h>

#include "trial-runner/finetune/data/label_cells.h"

#define SEPARATORS ",;|"

static GPtrArray *raw_items(const ListForm *form, const char *cell) {
    bool is_plain = false;
    GPtrArray *items = form->is_list ? cell_bracketed_items(cell, &is_plain) : NULL;
    return items ? items : cell_separated_items(cell, form->separator);
}

GPtrArray *list_form_items(const ListForm *form, const char *cell) {
    g_autoptr(GPtrArray) items = raw_items(form, cell);
    if (!form->vector_width)
        return g_steal_pointer(&items);
    GPtrArray *places = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < items->len; i++)
        if (cell_flag(items->pdata[i]) == 1)
            g_ptr_array_add(places, g_strdup_printf("%zu", i));
    return places;
}

static size_t vector_width(const GPtrArray *used, const ListForm *form) {
    size_t width = 0;
    EACH_SPELLING (spelling, used) {
        g_autoptr(GPtrArray) items = raw_items(form, spelling->text);
        if (items->len < 2 || (width && items->len != width))
            return 0;
        width = items->len;
        for (size_t i = 0; i < width; i++)
            if (cell_flag(items->pdata[i]) < 0)
                return 0;
    }
    return width;
}

/* JSON files mix "joy" with ["joy", "love"], while (none) may be one class among others. */
static bool has_bracketed_list(const GPtrArray *used) {
    EACH_SPELLING (spelling, used) {
        bool is_plain = false;
        g_autoptr(GPtrArray) items = cell_bracketed_items(spelling->text, &is_plain);
        bool is_empty = items && items->len == 0;
        if (items && !is_plain &&
            (*spelling->text == '[' || is_empty || strpbrk(spelling->text, "'\",")))
            return true;
    }
    return false;
}

static const Spelling *first_with(const GPtrArray *used, char separator) {
    EACH_SPELLING (spelling, used)
        if (strchr(spelling->text, separator))
            return spelling;
    return NULL;
}

/* Real labels turn up alone or in other company, unlike the parts of a name such as "Food, Drink".
 */
static bool items_recur(const GPtrArray *used, char separator) {
    g_autoptr(GHashTable) cells_with = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    EACH_SPELLING (spelling, used) {
        if (!g_hash_table_add(seen, spelling->text))
            continue;
        g_autoptr(GPtrArray) items = cell_separated_items(spelling->text, separator);
        for (size_t i = 0; i < items->len; i++) {
            size_t cells = GPOINTER_TO_SIZE(g_hash_table_lookup(cells_with, items->pdata[i]));
            g_hash_table_insert(cells_with, g_strdup(items->pdata[i]), GSIZE_TO_POINTER(cells + 1));
            if (items->len > 1)
                g_hash_table_add(listed, g_strdup(items->pdata[i]));
        }
    }
    size_t recurring = 0, count = 0;
    g_autofree void **items = g_hash_table_get_keys_as_array(listed, NULL);
    for (; items[count]; count++)
        recurring += GPOINTER_TO_SIZE(g_hash_table_lookup(cells_with, items[count])) > 1;
    return recurring >= 2 && 2 * recurring >= count;
}

static bool are_numbers(const GPtrArray *used) {
    double number = 0;
    EACH_SPELLING (spelling, used)
        if (!cell_number(spelling->text, &number) && !cell_is_missing_number(spelling->text))
            return false;
    return true;
}

/* No list of ids looks like -1,5 or 3,05 or 2,2, or stands beside 3.5. Nor do all of them end in 5,
 * as ratings in half steps do, or all in 0. */
static bool must_be_decimals(const GPtrArray *used) {
    size_t halves = 0, commas = 0;
    EACH_SPELLING (spelling, used) {
        const char *text = spelling->text, *comma = strchr(text, ',');
        if (!comma)
            continue;
        size_t whole = (size_t)(comma - text);
        if (!g_ascii_isdigit(*text) || (comma[1] == '0' && comma[2]) || strpbrk(comma, "eE") ||
            (strlen(comma + 1) == whole && strncmp(text, comma + 1, whole) == 0))
            return true;
        commas++;
        halves += g_str_equal(comma, ",5") || g_str_equal(comma, ",0");
    }
    return first_with(used, '.') || (halves == commas && commas > 2);
}

/* Spreadsheets that write decimal commas also separate fields with semicolons. */
static bool tell_lists_from_decimals(const GPtrArray *used, bool *is_list, Error *error) {
    const Spelling *example = first_with(used, ',');
    if (must_be_decimals(used))
        return true;
    *is_list = items_recur(used, ',');
    return *is_list != (example->source->table->delimiter == ';') ||
           source_refuse(example->source, example->line, error,
                         "the label `%s` could be a score with a decimal comma, or two labels. Set "
                         "`problem_type: regression` or `problem_type: multi_label_classification`",
                         example->text);
}

static char first_separator(const GPtrArray *used) {
    for (const char *separator = SEPARATORS; *separator; separator++)
        if (first_with(used, *separator))
            return *separator;
    EACH_SPELLING (spelling, used)
        if (spelling->text[strspn(spelling->text, "0123456789 ")])
            return '\0';
    return ' ';
}

static bool infer(const GPtrArray *used, ListForm *form, Error *error) {
    if (first_with(used, ',') && are_numbers(used)) {
        form->separator = ',';
        return tell_lists_from_decimals(used, &form->is_list, error);
    }
    for (const char *separator = SEPARATORS; *separator && !form->is_list; separator++) {
        form->separator = *separator;
        form->is_list = first_with(used, *separator) && items_recur(used, *separator);
    }
    return true;
}

bool list_form_find(const GPtrArray *used, Task problem_type, ListForm *form, Error *error) {
    *form = (ListForm){0};
    if (problem_type == TASK_MULTI_LABEL || (problem_type == TASK_AUTO && has_bracketed_list(used)))
        *form = (ListForm){true, first_separator(used)};
    else if (problem_type == TASK_AUTO && !infer(used, form, error))
        return false;
    if (form->is_list)
        form->vector_width = vector_width(used, form);
    else
        form->separator = '\0';
    return true;
}

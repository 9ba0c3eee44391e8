#include "trial-runner/finetune/data/class_names.h"

#include <string.h>

#include "common/paths.h"
#include "trial-runner/finetune/data/label_cells.h"
#include "trial-runner/finetune/data/source.h"
#include "trial-runner/finetune/data/source_text.h"
#include "trial-runner/finetune/data/trimming.h"

#define FIELD "finetune.label_names"

enum { MOST_CASE_WARNINGS = 5 };

static char *key_of(const char *spelling) {
    double number = 0;
    char text[NUMBER_TEXT_SIZE];
    return cell_whole_number(spelling, &number) ? g_strdup(number_text(number, text))
                                                : text_folded(spelling);
}

static int place_in(GHashTable *index, const char *key) {
    return GPOINTER_TO_INT(g_hash_table_lookup(index, key)) - 1;
}

static void index_name(ClassNames *classes, size_t place) {
    char *name = classes->names->pdata[place];
    g_hash_table_insert(classes->by_name, name, GINT_TO_POINTER(place + 1));
    g_hash_table_insert(classes->by_key, key_of(name), GINT_TO_POINTER(place + 1));
}

static bool read_names_file(GPtrArray *names, const char *given, const char *workdir,
                            Error *error) {
    g_autofree char *path = user_path(given, workdir), *text = source_text_read(path, NULL, error);
    if (!text)
        return error_in_field(error, FIELD, "%s: %s", given, error->message);
    g_strchomp(text);
    for (const char *line = text; *line; line = line_after(line)) {
        g_autofree char *name = g_strndup(line, strcspn(line, "\r\n"));
        g_ptr_array_add(names, text_trimmed(name));
    }
    return true;
}

static bool index_given(ClassNames *classes, Error *error) {
    double number = 0;
    for (size_t i = 0; i < classes->names->len; i++) {
        const char *name = classes->names->pdata[i];
        if (!*name || g_hash_table_contains(classes->by_name, name))
            return error_in_field(error, FIELD, "name %zu of `label_names` is %s; correct the list",
                                  i + 1, *name ? "a repeat" : "empty");
        index_name(classes, i);
        classes->indexed &= !cell_whole_number(name, &number);
    }
    return true;
}

bool class_names_open(ClassNames *classes, const Json *setting, const char *workdir, Error *error) {
    *classes = (ClassNames){g_ptr_array_new_with_free_func(g_free),
                            g_hash_table_new(g_str_hash, g_str_equal),
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                            .given = setting != NULL, .indexed = setting != NULL};
    if (setting && cJSON_IsString(setting))
        return read_names_file(classes->names, setting->valuestring, workdir, error) &&
               index_given(classes, error);
    if (setting)
        names_append(classes->names, setting);
    return index_given(classes, error);
}

void class_names_clear(ClassNames *classes) {
    g_clear_pointer(&classes->names, g_ptr_array_unref);
    g_clear_pointer(&classes->by_name, g_hash_table_unref);
    g_clear_pointer(&classes->by_key, g_hash_table_unref);
}

int class_names_find(const ClassNames *classes, const char *spelling) {
    double number = 0;
    int place = place_in(classes->by_name, spelling);
    if (place >= 0)
        return place;
    if (classes->indexed && cell_whole_number(spelling, &number))
        return number >= 0 && number < classes->names->len ? (int)number : -1;
    g_autofree char *key = key_of(spelling);
    return place_in(classes->by_key, key);
}

void class_names_add(ClassNames *classes, const char *spelling, Findings *findings) {
    double number = 0;
    int place = class_names_find(classes, spelling);
    if (classes->given)
        return;
    if (place < 0) {
        g_ptr_array_add(classes->names, g_strdup(spelling));
        index_name(classes, classes->names->len - 1);
    } else if (!g_str_equal(spelling, classes->names->pdata[place]) &&
               !cell_number(spelling, &number) &&
               cJSON_GetArraySize(findings->warnings) < MOST_CASE_WARNINGS) {
        findings_warn(findings, "label_spelling",
                      "the label `%.60s` is read as `%.60s`; to keep them apart, list every class "
                      "in `label_names`",
                      spelling, (char *)classes->names->pdata[place]);
    }
}

static int compare_names(const void *left, const void *right) {
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    double x = 0, y = 0;
    bool a_is_number = cell_number(a, &x), b_is_number = cell_number(b, &y);
    if (a_is_number != b_is_number)
        return b_is_number - a_is_number;
    return a_is_number && x != y ? (x > y) - (x < y) : strcmp(a, b);
}

void class_names_sort(ClassNames *classes) {
    if (classes->given)
        return;
    g_ptr_array_sort(classes->names, compare_names);
    for (size_t i = 0; i < classes->names->len; i++)
        index_name(classes, i);
}

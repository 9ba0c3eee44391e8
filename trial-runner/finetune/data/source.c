#include "trial-runner/finetune/data/source.h"

#include <stdarg.h>
#include <string.h>

#include "common/paths.h"
#include "trial-runner/finetune/data/source_text.h"

static const char *const part_fields[] = {"finetune.train", "finetune.validation", "finetune.test"};

const char *part_name(DataPart part) {
    return strchr(part_fields[part], '.') + 1;
}

bool source_refuse(const Source *source, uint32_t line, Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return error_in_field(error, part_fields[source->part], "%s: line %u: %s", source->path, line,
                          message);
}

void names_append(GPtrArray *names, const Json *setting) {
    if (cJSON_IsArray(setting))
        JSON_EACH (item, setting)
            names_append(names, item);
    else
        g_ptr_array_add(names, cJSON_IsString(setting) ? g_strdup(setting->valuestring)
                                                       : json_print(setting));
}

static size_t add_columns(GPtrArray *names, const Json *setting, const char *fallback) {
    size_t before = names->len;
    if (setting)
        names_append(names, setting);
    else
        g_ptr_array_add(names, g_strdup(fallback));
    return names->len - before;
}

static bool check_answer(const FinetuneSettings *settings, Error *error) {
    bool generates = settings->problem_type == TASK_TEXT_TO_TEXT;
    if (settings->target && settings->label)
        return error_in_field(error, "finetune.target",
                              "give `label` to classify or score texts, or `target` to generate "
                              "text, but not both");
    if (settings->problem_type != TASK_AUTO && generates != (settings->target != NULL))
        return error_in_field(error, "finetune.problem_type", "`problem_type: %s` needs `%s`",
                              task_problem_type(settings->problem_type),
                              generates ? "target" : "label");
    return true;
}

static bool check_distinct(const TableRequest *request, Error *error) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (const Column *column = request->columns; column < request->columns + request->column_count;
         column++)
        if (!g_hash_table_add(seen, (char *)column->name))
            return error_in_field(error, column->field,
                                  "the column `%s` is asked for twice; name another", column->name);
    return true;
}

static bool read_delimiter(const char *text, char *delimiter, Error *error) {
    if (!text)
        return true;
    *delimiter = g_str_equal(text, "tab") || g_str_equal(text, "\\t") ? '\t' : text[0];
    return *delimiter == '\t' || (strlen(text) == 1 && !strchr("\"\r\n", *text)) ||
           error_in_field(error, "finetune.delimiter",
                          "`delimiter` must be one ASCII character such as \";\", or tab");
}

static bool read_part(Source *source, const TableRequest *request, const char *encoding,
                      const char *workdir, Error *error) {
    g_autofree char *path = user_path(source->path, workdir);
    g_autofree char *text = source_text_read(path, encoding, error);
    source->table = text ? table_parse(text, path, request, error) : NULL;
    if (source->table && table_rows(source->table) > 0)
        return true;
    if (source->table)
        error_set(error, ERROR_INPUT, "the file has no rows");
    if (!*error->field)
        g_strlcpy(error->field, part_fields[source->part], sizeof error->field);
    return error_prefix(error, "%s", source->path);
}

static Column *name_columns(Sources *sources, const FinetuneSettings *settings) {
    GPtrArray *names = sources->column_names;
    sources->text_columns = add_columns(names, settings->text, "text");
    sources->answer_columns =
        add_columns(names, settings->target ? settings->target : settings->label, "label");
    Column *columns = g_new(Column, names->len);
    for (size_t i = 0; i < names->len; i++)
        columns[i] = (Column){names->pdata[i], i < sources->text_columns ? "finetune.text"
                                               : settings->target        ? "finetune.target"
                                                                         : "finetune.label"};
    return columns;
}

bool sources_read(Sources *sources, const FinetuneSettings *settings, const char *workdir,
                  Error *error) {
    *sources = (Sources){{{PART_TRAIN, settings->train},
                          {PART_VALIDATION, settings->validation},
                          {PART_TEST, settings->test}},
                         g_ptr_array_new_with_free_func(g_free)};
    g_autofree Column *columns = name_columns(sources, settings);
    TableRequest request = {columns, sources->column_names->len, settings->header,
                            .quoting = settings->quoting};
    if (!check_answer(settings, error) || !check_distinct(&request, error) ||
        !read_delimiter(settings->delimiter, &request.delimiter, error))
        return false;
    for (Source *source = sources->parts; source < sources->parts + PART_COUNT; source++)
        if (source->path && !read_part(source, &request, settings->encoding, workdir, error))
            return false;
    return true;
}

void sources_clear(Sources *sources) {
    for (DataPart part = 0; part < PART_COUNT; part++)
        g_clear_pointer(&sources->parts[part].table, table_free);
    g_clear_pointer(&sources->column_names, g_ptr_array_unref);
}

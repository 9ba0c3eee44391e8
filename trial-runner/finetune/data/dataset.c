#include "trial-runner/finetune/data/dataset.h"

#include <string.h>

#include "trial-runner/finetune/data/split_file.h"

enum { DEFAULT_MAX_LENGTH = 512 };

static bool map_files(SplitFile *file, DataPart part, const char *folder, Error *error) {
    g_autofree char *rows_folder = g_path_get_dirname(folder);
    g_autofree char *rows = store_path(rows_folder, part, "rows");
    g_autofree char *tokens = store_path(folder, part, "tokens");
    if (!sections_open(&file->rows_file, rows, ROWS_SECTIONS, error) ||
        !sections_open(&file->tokens_file, tokens, TOKENS_SECTIONS, error))
        return false;
    file->rows = section_data(&file->rows_file, ROWS_EXAMPLES);
    file->label_ids = section_data(&file->rows_file, ROWS_LABEL_IDS);
    file->token_ids = section_data(&file->tokens_file, TOKENS_IDS);
    file->token_starts = section_data(&file->tokens_file, TOKENS_STARTS);
    file->header = section_data(&file->tokens_file, TOKENS_HEADER);
    return true;
}

static bool open_split(Split *split, DataPart part, const char *folder, const SplitFile *limits,
                       Error *error) {
    SplitFile *file = split->file = g_memdup2(limits, sizeof *limits);
    if (!map_files(file, part, folder, error))
        return false;
    split->rows = file->rows_file.index.sizes[ROWS_EXAMPLES] / sizeof(StoredRow);
    split->input_count = file->rows_file.index.sizes[ROWS_INPUT_ROWS] / sizeof(uint32_t);
    split->input_rows = section_data(&file->rows_file, ROWS_INPUT_ROWS);
    split->longest_target = (int)MIN(file->header->longest_target, file->max_target_length);
    return true;
}

static bool apply_max_length(Dataset *dataset, const FinetuneSettings *settings, int model_limit,
                             Error *error) {
    int fallback = model_limit ? MIN(model_limit, DEFAULT_MAX_LENGTH) : DEFAULT_MAX_LENGTH;
    dataset->max_length = settings->max_length ? settings->max_length : fallback;
    return !model_limit || dataset->max_length <= model_limit ||
           error_in_field(error, "finetune.max_length",
                          "`max_length` is %d, but %s takes at most %d tokens; lower it",
                          dataset->max_length, settings->model, model_limit);
}

static void read_description(Dataset *dataset, const Json *description, const char *folder) {
    GPtrArray *names = g_ptr_array_new();
    JSON_EACH (name, json_get(description, "labels"))
        g_ptr_array_add(names, g_strdup(name->valuestring));
    dataset->outputs = (int)names->len;
    g_ptr_array_add(names, NULL);
    dataset->label_names = (char **)g_ptr_array_free(names, false);
    dataset->task = (Task)json_int(description, "task", TASK_AUTO);
    dataset->objective = g_strdup(json_string(description, "objective", ""));
    const char *pretrained = json_string(description, "model_folder", NULL);
    dataset->model_folder =
        pretrained ? g_strdup(pretrained) : g_build_filename(folder, "model", NULL);
}

Dataset *dataset_open_in(const char *prepared, const FinetuneSettings *settings, Error *error) {
    g_autofree char *rows_key = store_rows_key(settings), *tokens_key = store_tokens_key(settings);
    g_autofree char *folder = g_build_filename(prepared, rows_key, tokens_key, NULL);
    g_autofree char *path = g_build_filename(folder, "dataset.json", NULL);
    g_autoptr(Json) description = json_read_file(path, error);
    if (!description) {
        error_prefix(error, "no data was prepared for these settings");
        return NULL;
    }
    g_autoptr(Dataset) dataset = g_new0(Dataset, 1);
    read_description(dataset, description, folder);
    if (!apply_max_length(dataset, settings, (int)json_int(description, "length_limit", 0), error))
        return NULL;
    SplitFile limits = {.max_length = (size_t)dataset->max_length,
                        .max_target_length = settings->max_target_length
                                                 ? (size_t)settings->max_target_length
                                                 : DEFAULT_MAX_LENGTH,
                        .task = dataset->task,
                        .outputs = dataset->outputs};
    bool opened = open_split(&dataset->train, PART_TRAIN, folder, &limits, error) &&
                  open_split(&dataset->validation, PART_VALIDATION, folder, &limits, error) &&
                  open_split(&dataset->test, PART_TEST, folder, &limits, error);
    return opened ? g_steal_pointer(&dataset) : NULL;
}

Dataset *dataset_open(const char *search_dir, const FinetuneSettings *settings, Error *error) {
    g_autofree char *prepared = g_build_filename(search_dir, "prepared", NULL);
    return dataset_open_in(prepared, settings, error);
}

static void close_split(Split *split) {
    if (!split->file)
        return;
    sections_close(&split->file->rows_file);
    sections_close(&split->file->tokens_file);
    g_free(split->file);
}

void dataset_free(Dataset *dataset) {
    close_split(&dataset->train);
    close_split(&dataset->validation);
    close_split(&dataset->test);
    g_strfreev(dataset->label_names);
    g_free(dataset->objective);
    g_free(dataset->model_folder);
    g_free(dataset);
}

static TokenSpan tokens_of(const SplitFile *file, size_t row, TextRole role) {
    const uint64_t *start = file->token_starts + row * TEXT_COUNT + role;
    return (TokenSpan){file->token_ids + start[0], start[1] - start[0]};
}

size_t split_uncut_input_length(const Split *split, size_t row) {
    const SplitFile *file = split->file;
    return tokens_of(file, row, TEXT_FIRST).count + tokens_of(file, row, TEXT_SECOND).count +
           template_overhead(&file->header->template, file->header->is_pair);
}

size_t split_uncut_target_length(const Split *split, size_t row) {
    return tokens_of(split->file, row, TEXT_TARGET).count +
           template_overhead(&split->file->header->template, false);
}

int split_input_length(const Split *split, size_t row) {
    return (int)MIN(split_uncut_input_length(split, row), split->file->max_length);
}

int split_input(const Split *split, size_t row, int32_t *ids, int32_t *types) {
    const SplitFile *file = split->file;
    TokenSpan first = tokens_of(file, row, TEXT_FIRST), second = tokens_of(file, row, TEXT_SECOND);
    return (int)template_assemble(&file->header->template, &first,
                                  file->header->is_pair ? &second : NULL, file->max_length, ids,
                                  types);
}

int split_target_length(const Split *split, size_t row) {
    return (int)MIN(split_uncut_target_length(split, row), split->file->max_target_length);
}

int split_target(const Split *split, size_t row, int32_t *ids) {
    TokenSpan target = tokens_of(split->file, row, TEXT_TARGET);
    return (int)template_assemble(&split->file->header->template, &target, NULL,
                                  split->file->max_target_length, ids, NULL);
}

int32_t split_class(const Split *split, size_t row) {
    return split->file->label_ids[split->file->rows[row].answer.first_label];
}

void split_values(const Split *split, size_t row, float *values) {
    const SplitFile *file = split->file;
    const Answer *answer = &file->rows[row].answer;
    memset(values, 0, (size_t)file->outputs * sizeof *values);
    if (file->task == TASK_REGRESSION)
        values[0] = (float)answer->score;
    for (size_t i = 0; i < answer->label_count; i++)
        values[file->label_ids[answer->first_label + i]] = 1;
}

void split_count_labels(const Split *split, size_t *counts) {
    const SplitFile *file = split->file;
    for (const StoredRow *row = file->rows; row < file->rows + split->rows; row++)
        for (size_t i = 0; i < row->answer.label_count; i++)
            counts[file->label_ids[row->answer.first_label + i]]++;
}

const char *split_text(const Split *split, size_t row, TextRole role) {
    const char *text = section_data(&split->file->rows_file, ROWS_TEXTS);
    text += split->file->rows[row].text_start;
    for (TextRole before = 0; before < role; before++)
        text += strlen(text) + 1;
    return text;
}

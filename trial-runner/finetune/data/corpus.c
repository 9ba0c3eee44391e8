#include "trial-runner/finetune/data/corpus.h"

#include <math.h>

#include "trial-runner/finetune/data/label_cells.h"
#include "trial-runner/finetune/data/split.h"
#include "trial-runner/finetune/data/trimming.h"

typedef struct {
    Corpus *corpus;
    Source *source;
    const Spellings *spellings;
    size_t row;
    Example example;
    Tally *left_out; /* why this row is no example, or NULL */
} Row;

static const char *answer_cell(const Row *row, size_t which) {
    return table_cell(row->source->table, row->row, row->corpus->sources.text_columns + which);
}

static void read_target(Row *row) {
    row->example.texts[TEXT_TARGET] = answer_cell(row, 0);
    row->left_out = answer_cell(row, 0) ? NULL : &row->source->no_answer;
}

static void read_label(Row *row) {
    const char *cell = answer_cell(row, 0);
    const Spelling *spelling = cell ? g_hash_table_lookup(row->spellings->by_cell, cell) : NULL;
    if (!spelling || spelling->kind == SPELLING_MISSING)
        row->left_out = &row->source->no_answer;
    else if (spelling->kind == SPELLING_MARK)
        row->left_out = &row->source->marked_rows;
    else
        row->example.answer = spelling->answer;
}

/* A flag that is neither 0 nor 1 either marks its row as unlabelled or is an error. */
static bool read_odd_flag(Row *row, const char *text, size_t column, Error *error) {
    const Sources *sources = &row->corpus->sources;
    double number = 0;
    if (cell_number(text, &number) && number == -1)
        row->left_out = &row->source->marked_rows;
    else if (cell_is_missing_number(text))
        row->left_out = &row->source->no_answer;
    else
        return source_refuse(row->source, row->example.line, error,
                             "the column `%s` holds `%.60s`; with a list of label columns, each "
                             "must be 0 or 1",
                             (char *)sources->column_names->pdata[sources->text_columns + column],
                             text);
    return true;
}

static bool read_flags(Row *row, Error *error) {
    GArray *ids = row->corpus->labels.ids;
    row->example.answer.first_label = ids->len;
    for (int32_t i = 0; i < (int32_t)row->corpus->sources.answer_columns; i++) {
        const char *cell = answer_cell(row, i) ? answer_cell(row, i) : "";
        bool is_digit = (*cell == '0' || *cell == '1') && !cell[1];
        g_autofree char *text = is_digit ? NULL : text_trimmed(cell);
        int flag = is_digit ? *cell - '0' : cell_flag(text);
        if (flag < 0 && !read_odd_flag(row, text, i, error))
            return false;
        if (flag == 1)
            g_array_append_val(ids, i);
    }
    row->example.answer.label_count = ids->len - row->example.answer.first_label;
    return true;
}

static bool add_row(Row row, Error *error) {
    const Sources *sources = &row.corpus->sources;
    row.example = (Example){{"", "", ""}, .line = table_line(row.source->table, row.row)};
    if (row.corpus->labels.task == TASK_TEXT_TO_TEXT)
        read_target(&row);
    else if (sources->answer_columns == 1)
        read_label(&row);
    else if (!read_flags(&row, error))
        return false;
    for (size_t i = 0; i < sources->text_columns; i++)
        if (!(row.example.texts[i] = table_cell(row.source->table, row.row, i)))
            row.left_out = &row.source->no_text;
    if (row.left_out)
        tally_add(row.left_out, row.example.line);
    else
        g_array_append_val(row.corpus->examples[row.source->part], row.example);
    return true;
}

/* A spreadsheet's last row may be its total, which would dwarf every real score. */
static bool check_total(const Source *source, const GArray *examples, Error *error) {
    const Example *last = example_at(examples, examples->len - 1);
    double sum = 0, largest = 0;
    for (const Example *example = example_at(examples, 0); example < last; example++) {
        sum += example->answer.score;
        largest = MAX(largest, fabs(example->answer.score));
    }
    return fabs(sum) <= 3 * largest || fabs(last->answer.score - sum) > 0.01 * fabs(sum) ||
           source_refuse(source, last->line, error,
                         "the score %g is the sum of those above it; delete this row of totals",
                         last->answer.score);
}

static bool add_source(Corpus *corpus, Source *source, const Spellings *spellings, Error *error) {
    for (size_t row = 0; row < table_rows(source->table); row++)
        if (!add_row((Row){corpus, source, spellings, row}, error))
            return false;
    if (corpus->examples[source->part]->len > 0)
        return check_total(source, corpus->examples[source->part], error);
    return source_refuse(source, table_line(source->table, 0), error,
                         "no row has both a text and a label: labels are empty, null or -1. Name "
                         "a labelled file in `%s:`",
                         part_name(source->part));
}

static bool label_by_columns(Corpus *corpus, const FinetuneSettings *settings, Error *error) {
    const GPtrArray *names = corpus->sources.column_names;
    corpus->labels.task = TASK_MULTI_LABEL;
    for (size_t i = corpus->sources.text_columns; i < names->len; i++)
        g_ptr_array_add(corpus->labels.names, g_strdup(names->pdata[i]));
    if (settings->label_names)
        return error_in_field(error, "finetune.label_names",
                              "a list of label columns names the labels; remove `label_names`");
    return settings->problem_type == TASK_AUTO || settings->problem_type == TASK_MULTI_LABEL ||
           error_in_field(error, "finetune.label", "`problem_type: %s` takes one label column",
                          task_problem_type(settings->problem_type));
}

static bool add_sources(Corpus *corpus, const FinetuneSettings *settings, const char *workdir,
                        Findings *findings, Error *error) {
    g_auto(Spellings) spellings = {0};
    bool labelled = true;
    if (settings->target) {
        corpus->labels.task = TASK_TEXT_TO_TEXT;
    } else if (corpus->sources.answer_columns > 1) {
        labelled = label_by_columns(corpus, settings, error);
    } else {
        spellings = spellings_gather(&corpus->sources);
        labelled =
            labels_interpret(&corpus->labels, &spellings, settings, workdir, findings, error);
    }
    for (DataPart part = 0; labelled && part < PART_COUNT; part++)
        if (corpus->sources.parts[part].table)
            labelled = add_source(corpus, &corpus->sources.parts[part], &spellings, error);
    return labelled;
}

static void sample(Corpus *corpus, DataPart part, int most_rows, uint64_t seed) {
    GArray *all = corpus->examples[part];
    if (most_rows == 0 || (size_t)most_rows >= all->len)
        return;
    corpus->examples[part] = split_sample(all, &corpus->labels, (size_t)most_rows, seed);
    g_array_unref(all);
}

static bool divide(Corpus *corpus, const FinetuneSettings *settings, uint64_t seed, Error *error) {
    GArray **examples = corpus->examples;
    if (!settings->validation)
        split_off(examples[PART_TRAIN], examples[PART_VALIDATION], &corpus->labels,
                  settings->validation_share, seed);
    sample(corpus, PART_TRAIN, settings->max_train_samples, seed + 1);
    sample(corpus, PART_VALIDATION, settings->max_eval_samples, seed + 2);
    return examples[PART_VALIDATION]->len > 0 ||
           error_in_field(error, "finetune.train",
                          "%s has too few different texts to hold some out; add rows, or name a "
                          "`validation:` file",
                          settings->train);
}

Corpus *corpus_load(const FinetuneSettings *settings, const char *workdir, uint64_t seed,
                    Findings *findings, Error *error) {
    g_autoptr(Corpus) corpus = g_new0(Corpus, 1);
    corpus->labels.names = g_ptr_array_new_with_free_func(g_free);
    corpus->labels.ids = g_array_new(false, false, sizeof(int32_t));
    for (DataPart part = 0; part < PART_COUNT; part++)
        corpus->examples[part] = g_array_new(false, false, sizeof(Example));
    bool loaded = sources_read(&corpus->sources, settings, workdir, error) &&
                  add_sources(corpus, settings, workdir, findings, error) &&
                  divide(corpus, settings, seed, error);
    return loaded ? g_steal_pointer(&corpus) : NULL;
}

void corpus_free(Corpus *corpus) {
    for (DataPart part = 0; part < PART_COUNT; part++)
        g_array_unref(corpus->examples[part]);
    g_ptr_array_unref(corpus->labels.names);
    g_array_unref(corpus->labels.ids);
    sources_clear(&corpus->sources);
    g_free(corpus);
}

/* Each line is a label cell, taken through task inference, the split and the summary. */
#include <stdio.h>

#include "tests/fuzz/fuzz.h"
#include "trial-runner/finetune/data/summary.h"

static void write_rows(const uint8_t *data, size_t size) {
    FILE *file = fopen("rows.csv", "w");
    char delimiter = size % 2 ? ',' : ';';
    fprintf(file, "text%clabel\n0%c\"", delimiter, delimiter);
    for (size_t i = 0; i < size; i++)
        if (data[i] == '\n')
            fprintf(file, "\"\n%zu%c\"", i % 16, delimiter);
        else
            fprintf(file, data[i] == '"' ? "\"%c" : "%c", data[i]);
    fputs("\"\n", file);
    fclose(file);
}

static void check_examples(const Corpus *corpus, const GArray *examples) {
    for (size_t row = 0; row < examples->len; row++) {
        const Example *example = example_at(examples, row);
        g_assert(corpus->labels.task != TASK_CLASSIFICATION || example->answer.label_count == 1);
        for (size_t i = 0; i < example->answer.label_count; i++)
            g_assert((size_t)example_label(&corpus->labels, example, i) <
                     corpus->labels.names->len);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    write_rows(data, size);
    for (Task task = TASK_AUTO; task < TASK_TEXT_TO_TEXT; task++) {
        FinetuneSettings settings = {
            .train = "rows.csv", .header = true, .problem_type = task, .validation_share = 0.3};
        g_auto(Findings) findings = findings_new();
        Error error;
        g_autoptr(Corpus) corpus = corpus_load(&settings, ".", size, &findings, &error);
        if (corpus && summary_add(corpus, &findings, &error)) {
            check_examples(corpus, corpus->examples[PART_TRAIN]);
            check_examples(corpus, corpus->examples[PART_VALIDATION]);
        }
    }
    return 0;
}

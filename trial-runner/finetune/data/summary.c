#include "trial-runner/finetune/data/summary.h"

#include <math.h>

#include "trial-runner/finetune/data/split.h"

enum { MOST_LISTED_CLASSES = 12, FEW_VALIDATION_ROWS = 30 };
#define MANY_LEFT_OUT 0.05

const char *task_words(Task task) {
    static const char *const words[] = {[TASK_CLASSIFICATION] = "classification",
                                        [TASK_MULTI_LABEL] = "multi-label classification",
                                        [TASK_REGRESSION] = "regression",
                                        [TASK_TEXT_TO_TEXT] = "text to text"};
    return words[task];
}

static void say_rows(const Corpus *corpus, DataPart part, Findings *findings) {
    const Source *source = &corpus->sources.parts[part];
    size_t rows = corpus->examples[part]->len;
    if (rows == 0)
        return;
    if (!source->table)
        findings_say(findings, "%s: %zu row%s held out from %s", part_name(part), rows,
                     plural(rows), corpus->sources.parts[PART_TRAIN].path);
    else if (rows == table_rows(source->table))
        findings_say(findings, "%s: %zu row%s of %s", part_name(part), rows, plural(rows),
                     source->path);
    else
        findings_say(findings, "%s: %zu of the %zu rows of %s", part_name(part), rows,
                     table_rows(source->table), source->path);
}

static void say_tally(const Source *source, Tally tally, const char *verb, const char *noun,
                      const char *why, Findings *findings) {
    if (tally.count > 0)
        findings_say(findings, "%s: %s %zu %s%s%s (%sline %u)", source->path, verb, tally.count,
                     noun, plural(tally.count), why, tally.count > 1 ? "the first on " : "",
                     tally.first_line);
}

static void say_left_out(const Source *source, Findings *findings) {
    const DataTable *table = source->table;
    say_tally(source, table->title_lines, "skipped", "line", " above the table", findings);
    say_tally(source, table->empty_rows, "skipped", "empty row", "", findings);
    say_tally(source, table->repeated_headers, "skipped", "repeated header", "", findings);
    say_tally(source, source->no_text, "left out", "row", " whose text is null or absent",
              findings);
    say_tally(source, source->no_answer, "left out", "row", " with no label", findings);
    say_tally(source, source->marked_rows, "left out", "row", " marked as unlabelled by -1 or -",
              findings);
    if (table->unquoted)
        findings_say(findings, "%s: quotation marks are read as plain text", source->path);
    size_t left_out = source->no_text.count + source->no_answer.count + source->marked_rows.count;
    if ((double)left_out > MANY_LEFT_OUT * (double)table_rows(table))
        findings_warn(findings, "rows_left_out",
                      "%zu of the %zu rows of %s are left out for lack of a text or a label",
                      left_out, table_rows(table), source->path);
}

static void say_balance(const Corpus *corpus, const size_t *counts, Findings *findings) {
    const GPtrArray *names = corpus->labels.names;
    double percent = 100.0 / corpus->examples[PART_TRAIN]->len;
    g_autoptr(GString) line = g_string_new(NULL);
    size_t most = 0, least = 0;
    for (size_t i = 0; i < names->len; i++) {
        most = counts[i] > counts[most] ? i : most;
        least = counts[i] <= counts[least] ? i : least;
    }
    for (size_t i = 0; i < names->len; i++) {
        size_t shown = names->len <= MOST_LISTED_CLASSES ? i : i == 0 ? most : least;
        if (names->len <= MOST_LISTED_CLASSES || i < 2)
            g_string_append_printf(
                line, "%s%.60s %zu (%.1f%%)",
                names->len <= MOST_LISTED_CLASSES ? (i ? ", " : ": ") : (i ? " to " : ", from "),
                (char *)names->pdata[shown], counts[shown], (double)counts[shown] * percent);
    }
    findings_say(findings, "%u %s in train%s", names->len,
                 corpus->labels.task == TASK_MULTI_LABEL ? "labels" : "classes", line->str);
}

static bool check_untrained(const Corpus *corpus, DataPart part, const size_t *train_counts,
                            Findings *findings, Error *error) {
    g_autofree size_t *counts = label_counts(corpus->examples[part], &corpus->labels);
    const Source *source = &corpus->sources.parts[part];
    const char *example = NULL;
    size_t untrained = 0, total = 0;
    for (size_t i = 0; i < corpus->labels.names->len; i++) {
        total += counts[i];
        untrained += train_counts[i] ? 0 : counts[i];
        example =
            !example && counts[i] && !train_counts[i] ? corpus->labels.names->pdata[i] : example;
    }
    if (source->table && 2 * untrained > total)
        return source_refuse(source, table_line(source->table, 0), error,
                             "most labels from here on, such as `%.60s`, are in no training row; "
                             "label the files alike",
                             example);
    if (untrained > 0)
        findings_warn(findings, "untrained_class",
                      "%s has %zu label%s, such as `%.60s`, that no training row has",
                      part_name(part), untrained, plural(untrained), example);
    return true;
}

static bool describe_classes(const Corpus *corpus, Findings *findings, Error *error) {
    g_autofree size_t *counts = label_counts(corpus->examples[PART_TRAIN], &corpus->labels);
    size_t trained = 0, lone = 0, last_lone = 0;
    for (size_t i = 0; i < corpus->labels.names->len; i++) {
        trained += counts[i] > 0;
        lone += counts[i] == 1;
        last_lone = counts[i] == 1 ? i : last_lone;
    }
    if (trained < 2)
        return error_in_field(error, "finetune.label",
                              "the training rows have %s, so there is nothing to tell apart; check "
                              "that `label:` names the right column",
                              trained ? "one label only" : "no label");
    say_balance(corpus, counts, findings);
    if (lone > 0)
        findings_warn(findings, "rare_class",
                      "%zu label%s, such as `%.60s`, occur%s in one training row only; look for a "
                      "typing error or a stray header",
                      lone, plural(lone), (char *)corpus->labels.names->pdata[last_lone],
                      lone == 1 ? "s" : "");
    return check_untrained(corpus, PART_VALIDATION, counts, findings, error) &&
           check_untrained(corpus, PART_TEST, counts, findings, error);
}

static bool describe_scores(const GArray *examples, Findings *findings, Error *error) {
    double least = INFINITY, most = -INFINITY, sum = 0;
    for (size_t row = 0; row < examples->len; row++) {
        double score = example_at(examples, row)->answer.score;
        least = MIN(least, score);
        most = MAX(most, score);
        sum += score;
    }
    findings_say(findings, "scores in train: from %g to %g, with a mean of %.4g", least, most,
                 sum / examples->len);
    return least < most ||
           error_in_field(error, "finetune.label",
                          "every training score is %g, so there is nothing to learn; check that "
                          "`label:` names the right column",
                          least);
}

static void warn_of_overlap(const Corpus *corpus, Findings *findings) {
    const GArray *train = corpus->examples[PART_TRAIN];
    g_autoptr(GHashTable) trained = g_hash_table_new(NULL, NULL);
    for (size_t row = 0; row < train->len; row++)
        g_hash_table_add(trained, GSIZE_TO_POINTER(input_fingerprint(example_at(train, row))));
    for (DataPart part = PART_VALIDATION; part < PART_COUNT; part++) {
        const GArray *examples = corpus->examples[part];
        Tally shared = {0};
        for (size_t row = 0; row < examples->len; row++)
            if (g_hash_table_contains(
                    trained, GSIZE_TO_POINTER(input_fingerprint(example_at(examples, row)))))
                tally_add(&shared, example_at(examples, row)->line);
        if (shared.count > 0)
            findings_warn(findings, "overlap",
                          "%zu of the %u %s texts also occur in training (see line %u of %s), "
                          "which flatters the scores",
                          shared.count, examples->len, part_name(part), shared.first_line,
                          corpus->sources.parts[part].path);
    }
}

static bool describe_empty_cells(const Corpus *corpus, Findings *findings, Error *error) {
    const GArray *train = corpus->examples[PART_TRAIN];
    const Source *source = &corpus->sources.parts[PART_TRAIN];
    Task task = corpus->labels.task;
    Tally texts[TEXT_COUNT] = {0}, label_lists = {0};
    for (size_t row = 0; row < train->len; row++) {
        const Example *example = example_at(train, row);
        for (TextRole role = 0; role < TEXT_COUNT; role++)
            if (!*example->texts[role] &&
                (role == TEXT_TARGET ? task == TASK_TEXT_TO_TEXT
                                     : role < corpus->sources.text_columns))
                tally_add(&texts[role], example->line);
        if (task == TASK_MULTI_LABEL && example->answer.label_count == 0)
            tally_add(&label_lists, example->line);
    }
    say_tally(source, label_lists, "training on", "row", " with none of the labels", findings);
    for (TextRole role = 0; role < TEXT_COUNT; role++) {
        const char *key = role == TEXT_TARGET ? "target" : "text";
        say_tally(source, texts[role], "training on",
                  role == TEXT_TARGET ? "empty target" : "empty text", "", findings);
        if (texts[role].count == train->len)
            return source_refuse(
                source, texts[role].first_line, error,
                "a column is empty from here on; check that `%s:` names the right one", key);
    }
    return true;
}

static void warn_of_few_rows(size_t rows, Findings *findings) {
    if (rows < FEW_VALIDATION_ROWS)
        findings_warn(findings, "small_validation",
                      "with %zu validation row%s, the ranking is mostly chance; raise "
                      "`validation_share`, or name a larger `validation:` file",
                      rows, plural(rows));
}

bool summary_add(const Corpus *corpus, Findings *findings, Error *error) {
    Task task = corpus->labels.task;
    findings_say(findings, "task: %s%s", task_words(task),
                 corpus->sources.text_columns == 2 ? ", on pairs of texts" : "");
    for (DataPart part = 0; part < PART_COUNT; part++)
        say_rows(corpus, part, findings);
    bool sound =
        task == TASK_TEXT_TO_TEXT ||
        (task == TASK_REGRESSION ? describe_scores(corpus->examples[PART_TRAIN], findings, error)
                                 : describe_classes(corpus, findings, error));
    for (DataPart part = 0; part < PART_COUNT; part++)
        if (corpus->sources.parts[part].table)
            say_left_out(&corpus->sources.parts[part], findings);
    warn_of_overlap(corpus, findings);
    warn_of_few_rows(corpus->examples[PART_VALIDATION]->len, findings);
    return sound && describe_empty_cells(corpus, findings, error);
}

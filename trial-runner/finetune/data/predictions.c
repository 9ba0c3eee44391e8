#include "trial-runner/finetune/data/predictions.h"

#include <math.h>

#include "common/files.h"
#include "trial-runner/finetune/data/split_file.h"
#include "trial-runner/finetune/metrics/metrics.h"

static void score_classes(const Split *split, Logits logits, Json *metrics) {
    g_autofree int32_t *classes = g_new(int32_t, split->rows);
    for (size_t row = 0; row < split->rows; row++)
        classes[row] = split_class(split, row);
    metrics_of_classes(logits, classes, metrics);
}

static void score_values(Task task, const Split *split, Logits logits, Json *metrics) {
    g_autofree float *values = g_new(float, split->rows *logits.outputs);
    for (size_t row = 0; row < split->rows; row++)
        split_values(split, row, values + row * logits.outputs);
    (task == TASK_REGRESSION ? metrics_of_scores : metrics_of_labels)(logits, values, metrics);
}

static void score_texts(const Split *split, char **texts, Json *metrics) {
    g_autofree Generation *generations = g_new0(Generation, split->input_count);
    g_autofree const char **references = g_new(const char *, split->rows);
    for (size_t row = 0; row < split->rows; row++)
        generations[split->file->rows[row].input].reference_count++;
    for (size_t i = 0, start = 0; i < split->input_count; i++) {
        size_t count = generations[i].reference_count;
        generations[i] = (Generation){texts[i], references + start};
        start += count;
    }
    for (size_t row = 0; row < split->rows; row++) {
        Generation *generation = &generations[split->file->rows[row].input];
        generation->references[generation->reference_count++] = split_text(split, row, TEXT_TARGET);
    }
    metrics_of_texts(generations, split->input_count, metrics);
}

Json *predictions_score(const Dataset *dataset, const Split *split,
                        const Predictions *predictions) {
    Json *metrics = json_object();
    Logits logits = {predictions->logits, split->rows, (size_t)dataset->outputs};
    json_set_number(metrics, "eval_loss", predictions->loss);
    if (dataset->task == TASK_TEXT_TO_TEXT)
        score_texts(split, predictions->texts, metrics);
    else if (dataset->task == TASK_CLASSIFICATION)
        score_classes(split, logits, metrics);
    else
        score_values(dataset->task, split, logits, metrics);
    return metrics;
}

/* A float's digits, without those that widening it would add. */
static Json *short_number(double value) {
    char text[NUMBER_TEXT_SIZE];
    return cJSON_CreateNumber(
        g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.7g", value), NULL));
}

static void describe_class(Json *line, const Dataset *dataset, int32_t label, const float *logits) {
    size_t best = predicted_class(logits, (size_t)dataset->outputs);
    double total = 0;
    for (int i = 0; i < dataset->outputs; i++)
        total += exp((double)logits[i] - logits[best]);
    json_set_string(line, "label", dataset->label_names[label]);
    json_set_string(line, "prediction", dataset->label_names[best]);
    json_set(line, "probability", short_number(1 / total));
}

static void describe_labels(Json *line, const Dataset *dataset, const Split *split, size_t row,
                            const float *logits) {
    const Answer *answer = &split->file->rows[row].answer;
    Json *labels = json_set(line, "label", json_array());
    Json *predicted = json_set(line, "prediction", json_array());
    Json *probabilities = json_set(line, "probability", json_array());
    for (size_t i = 0; i < answer->label_count; i++)
        json_push(labels,
                  cJSON_CreateString(
                      dataset->label_names[split->file->label_ids[answer->first_label + i]]));
    for (int i = 0; i < dataset->outputs; i++)
        if (label_is_predicted(logits[i])) {
            json_push(predicted, cJSON_CreateString(dataset->label_names[i]));
            json_push(probabilities, short_number(1 / (1 + exp(-(double)logits[i]))));
        }
}

static Json *describe_row(const Dataset *dataset, const Split *split, size_t row,
                          const Predictions *predictions) {
    const StoredRow *stored = &split->file->rows[row];
    Json *line = json_object();
    json_set_number(line, "line", stored->line);
    json_set_string(line, "text", split_text(split, row, TEXT_FIRST));
    if (split->file->header->is_pair)
        json_set_string(line, "text_pair", split_text(split, row, TEXT_SECOND));
    if (dataset->task == TASK_TEXT_TO_TEXT) {
        json_set_string(line, "target", split_text(split, row, TEXT_TARGET));
        json_set_string(line, "prediction", predictions->texts[stored->input]);
        return line;
    }
    const float *logits = predictions->logits + row * (size_t)dataset->outputs;
    if (dataset->task == TASK_CLASSIFICATION) {
        describe_class(line, dataset, split_class(split, row), logits);
    } else if (dataset->task == TASK_MULTI_LABEL) {
        describe_labels(line, dataset, split, row, logits);
    } else {
        json_set_number(line, "label", stored->answer.score);
        json_set(line, "prediction", short_number(*logits));
    }
    return line;
}

bool predictions_write(const Dataset *dataset, const Split *split, const Predictions *predictions,
                       const char *folder, Error *error) {
    g_autoptr(GString) lines = g_string_new(NULL);
    for (size_t row = 0; row < split->rows; row++) {
        g_autoptr(Json) line = describe_row(dataset, split, row, predictions);
        json_append(lines, line);
        g_string_append_c(lines, '\n');
    }
    g_autofree char *path = g_build_filename(folder, "predictions.jsonl", NULL);
    return file_write(path, lines->str, lines->len, 0666, error);
}

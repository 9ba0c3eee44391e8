#include "trial-runner/finetune/metrics/metrics.h"

#include <math.h>

#include "trial-runner/finetune/metrics/bleu.h"
#include "trial-runner/finetune/metrics/ranks.h"
#include "trial-runner/finetune/metrics/rouge.h"

/* Each function below lists its values in its task's order here. */
static const char *const names[][10] = {
    [TASK_CLASSIFICATION] = {"eval_accuracy", "eval_f1", "eval_f1_macro", "eval_f1_micro",
                             "eval_f1_weighted", "eval_precision", "eval_recall",
                             "eval_matthews_correlation", "eval_loss"},
    [TASK_MULTI_LABEL] = {"eval_f1_micro", "eval_f1_macro", "eval_roc_auc", "eval_accuracy",
                          "eval_loss"},
    [TASK_REGRESSION] = {"eval_mse", "eval_mae", "eval_pearson", "eval_spearman", "eval_loss"},
    [TASK_TEXT_TO_TEXT] = {"eval_rougeL", "eval_bleu", "eval_exact_match", "eval_loss"},
};

const char *const *metrics_names(Task task) {
    return names[task];
}

static void report(Task task, Logits logits, const double *values, Json *metrics) {
    bool finite = true;
    for (size_t i = 0; i < logits.rows * logits.outputs; i++)
        finite &= isfinite(logits.values[i]) != 0;
    for (size_t i = 0; names[task][i + 1]; i++)
        json_set_number(metrics, names[task][i], finite ? values[i] : NAN);
}

typedef struct {
    double correct, actual, predicted;
} Counts;

static double ratio(double part, double whole) {
    return whole > 0 ? part / whole : 0;
}

static double f1_of(Counts counts) {
    return ratio(2 * counts.correct, counts.actual + counts.predicted);
}

size_t predicted_class(const float *logits, size_t outputs) {
    size_t best = 0;
    for (size_t i = 1; i < outputs; i++)
        best = logits[i] > logits[best] ? i : best;
    return best;
}

static double matthews(const Counts *counts, size_t classes, double rows) {
    double covariance = 0, actual_variance = rows * rows, predicted_variance = rows * rows;
    for (const Counts *one = counts; one < counts + classes; one++) {
        covariance += one->correct * rows - one->actual * one->predicted;
        actual_variance -= one->actual * one->actual;
        predicted_variance -= one->predicted * one->predicted;
    }
    return ratio(covariance, sqrt(actual_variance * predicted_variance));
}

static Counts *count_classes(Logits logits, const int32_t *classes) {
    Counts *counts = g_new0(Counts, logits.outputs);
    for (size_t row = 0; row < logits.rows; row++) {
        size_t predicted = predicted_class(logits.values + row * logits.outputs, logits.outputs);
        counts[classes[row]].actual++;
        counts[predicted].predicted++;
        counts[predicted].correct += predicted == (size_t)classes[row];
    }
    return counts;
}

void metrics_of_classes(Logits logits, const int32_t *classes, Json *metrics) {
    g_autofree Counts *counts = count_classes(logits, classes);
    double rows = (double)logits.rows, present = 0, correct = 0;
    double f1 = 0, weighted_f1 = 0, precision = 0, recall = 0;
    for (const Counts *one = counts; one < counts + logits.outputs; one++) {
        present += one->actual + one->predicted > 0;
        correct += one->correct;
        f1 += f1_of(*one);
        weighted_f1 += f1_of(*one) * one->actual;
        precision += ratio(one->correct, one->predicted);
        recall += ratio(one->correct, one->actual);
    }
    double values[] = {correct / rows,     f1 / present,
                       f1 / present,       correct / rows,
                       weighted_f1 / rows, precision / present,
                       recall / present,   matthews(counts, logits.outputs, rows)};
    report(TASK_CLASSIFICATION, logits, values, metrics);
}

/* Returns the rows whose labels are all right. */
static size_t count_labels(Logits logits, const float *truth, Counts *counts) {
    size_t right_rows = 0;
    for (size_t row = 0, at = 0; row < logits.rows; row++) {
        bool right = true;
        for (size_t label = 0; label < logits.outputs; label++, at++) {
            bool actual = truth[at] != 0, predicted = label_is_predicted(logits.values[at]);
            counts[label].actual += actual;
            counts[label].predicted += predicted;
            counts[label].correct += actual && predicted;
            right &= actual == predicted;
        }
        right_rows += right;
    }
    return right_rows;
}

void metrics_of_labels(Logits logits, const float *truth, Json *metrics) {
    g_autofree Counts *counts = g_new0(Counts, logits.outputs);
    size_t right_rows = count_labels(logits, truth, counts);
    Counts all = {0};
    double f1 = 0;
    for (const Counts *one = counts; one < counts + logits.outputs; one++) {
        all = (Counts){all.correct + one->correct, all.actual + one->actual,
                       all.predicted + one->predicted};
        f1 += f1_of(*one);
    }
    double values[] = {f1_of(all), f1 / (double)logits.outputs,
                       roc_auc(logits.values, truth, logits.rows * logits.outputs),
                       (double)right_rows / (double)logits.rows};
    report(TASK_MULTI_LABEL, logits, values, metrics);
}

void metrics_of_scores(Logits logits, const float *truth, Json *metrics) {
    double squared = 0, absolute = 0, rows = (double)logits.rows;
    for (size_t row = 0; row < logits.rows; row++) {
        double difference = (double)logits.values[row] - truth[row];
        squared += difference * difference;
        absolute += fabs(difference);
    }
    double values[] = {squared / rows, absolute / rows, pearson(logits.values, truth, logits.rows),
                       spearman(logits.values, truth, logits.rows)};
    report(TASK_REGRESSION, logits, values, metrics);
}

static bool matches_a_reference(const Generation *generation) {
    g_autofree char *text = g_strstrip(g_strdup(generation->text));
    for (size_t i = 0; i < generation->reference_count; i++) {
        g_autofree char *reference = g_strstrip(g_strdup(generation->references[i]));
        if (g_str_equal(text, reference))
            return true;
    }
    return false;
}

void metrics_of_texts(const Generation *generations, size_t count, Json *metrics) {
    double rouge = 0, matches = 0;
    for (size_t i = 0; i < count; i++) {
        rouge += rouge_l(&generations[i]);
        matches += matches_a_reference(&generations[i]);
    }
    double values[] = {rouge / (double)count, corpus_bleu(generations, count),
                       matches / (double)count};
    report(TASK_TEXT_TO_TEXT, (Logits){0}, values, metrics);
}

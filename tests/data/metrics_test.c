#include "tests/data/fixture.h"

#include <math.h>

#include "trial-runner/finetune/metrics/metrics.h"

static float *floats_of(const Json *numbers) {
    float *values = test_keep(g_new(float, cJSON_GetArraySize(numbers)), g_free), *next = values;
    JSON_EACH (number, numbers)
        *next++ = (float)number->valuedouble;
    return values;
}

static void score_logits(Task task, const Json *one, Json *metrics) {
    size_t outputs = (size_t)json_int(one, "outputs", 1);
    Logits logits = {floats_of(json_get(one, "logits")),
                     (size_t)cJSON_GetArraySize(json_get(one, "logits")) / outputs, outputs};
    const float *truth = floats_of(json_get(one, "truth"));
    g_autofree int32_t *classes = g_new(int32_t, logits.rows);
    for (size_t row = 0; row < logits.rows; row++)
        classes[row] = (int32_t)truth[row];
    if (task == TASK_CLASSIFICATION)
        metrics_of_classes(logits, classes, metrics);
    else
        (task == TASK_REGRESSION ? metrics_of_scores : metrics_of_labels)(logits, truth, metrics);
}

/* Each row is an output and then its references. */
static void score_texts(const Json *rows, Json *metrics) {
    g_autofree Generation *generations = g_new(Generation, cJSON_GetArraySize(rows));
    size_t count = 0;
    JSON_EACH (row, rows) {
        const char **texts = test_keep(g_new(const char *, cJSON_GetArraySize(row)), g_free);
        size_t length = 0;
        JSON_EACH (text, row)
            texts[length++] = text->valuestring;
        generations[count++] = (Generation){json_first(row)->valuestring, texts + 1, length - 1};
    }
    metrics_of_texts(generations, count, metrics);
}

static void check_case(Task task, const Json *one) {
    g_autoptr(Json) metrics = json_object();
    if (task == TASK_TEXT_TO_TEXT)
        score_texts(json_get(one, "texts"), metrics);
    else
        score_logits(task, one, metrics);
    ck_assert_int_eq(cJSON_GetArraySize(metrics), cJSON_GetArraySize(json_get(one, "metrics")));
    JSON_EACH (metric, metrics) {
        double expected = json_number(json_get(one, "metrics"), metric->string, INFINITY);
        ck_assert_msg(isnan(expected) ? isnan(metric->valuedouble)
                                      : fabs(metric->valuedouble - expected) < 1e-9,
                      "%s is %.12g, not %.12g, for %.500s", metric->string, metric->valuedouble,
                      expected, (char *)test_keep(json_print(one), g_free));
    }
}

START_TEST(metrics_match_the_reference_packages) {
    const Json *all = parse_json(read_text(source_path("tests/reference/metrics.json")));
    const Json *cases = json_get(all, task_problem_type(_i));
    ck_assert_int_ge(cJSON_GetArraySize(cases), 5);
    JSON_EACH (one, cases)
        check_case(_i, one);
}
END_TEST

START_TEST(a_logit_that_is_not_finite_spoils_every_metric) {
    g_autoptr(Json) metrics = json_object();
    metrics_of_classes((Logits){(float[]){1, 0, NAN, 0}, 2, 2}, (int32_t[]){0, 0}, metrics);
    ck_assert(isnan(json_number(metrics, "eval_accuracy", 0)));
    metrics_of_scores((Logits){(float[]){1, NAN}, 2, 1}, (float[]){0, 1}, metrics);
    ck_assert(isnan(json_number(metrics, "eval_spearman", 0)));
}
END_TEST

START_TEST(rouge_counts_words_in_other_scripts) {
    Generation generations[] = {{"Кот спит", (const char *[]){"кот ест"}, 1},
                                {"猫睡觉了", (const char *[]){"狗睡觉了"}, 1}};
    g_autoptr(Json) metrics = json_object();
    metrics_of_texts(generations, 2, metrics);
    ck_assert_double_eq(json_number(metrics, "eval_rougeL", 0), (0.5 + 0.75) / 2);
}
END_TEST

void add_metrics_tests(Suite *suite) {
    TCase *tests = test_case(suite, "metrics");
    tcase_add_loop_test(tests, metrics_match_the_reference_packages, TASK_CLASSIFICATION,
                        TASK_TEXT_TO_TEXT + 1);
    tcase_add_test(tests, a_logit_that_is_not_finite_spoils_every_metric);
    tcase_add_test(tests, rouge_counts_words_in_other_scripts);
}

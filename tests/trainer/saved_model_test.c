/* A trained model of every architecture loads in Transformers and scores there as it did here. */
#include <math.h>

#include "tests/trainer/fixture.h"

static const char *const models[][2] = {
    {"bert", PAIRS},
    {"distilbert", "\"text\": \"text\", \"label\": [\"cat\", \"dog\", \"red\"]"},
    {"roberta", "\"text\": \"text\", \"label\": \"score\""},
    {"xlm_roberta", "\"text\": \"text\", \"label\": \"target\", \"problem_type\": "
                    "\"single_label_classification\""},
    {"deberta", PAIRS},
    {"t5", TEXTS},
    {"flan_t5",
     TEXTS ", \"generation_num_beams\": 3, \"repetition_penalty\": 2, \"length_penalty\": 2"},
    {"scratch", PAIRS},
};

static Json *train(const char *model, const char *members) {
    Json *settings =
        parse_json(test_format("{%s, \"max_length\": 48, \"learning_rate\": 0.005}", members));
    prepare_settings(settings, g_str_equal(model, "scratch") ? model : reference_path(model),
                     reference_path("rows.jsonl"));
    Outcome outcome = attempt_ok((Attempt){model});
    write_text(test_format("%s/settings.json", model), test_keep(json_print(settings), g_free));
    return json_get(report_at(&outcome, 2), "metrics");
}

START_TEST(saved_models_score_the_same_in_transformers) {
    const char *python = test_python("python");
    if (!python)
        return;
    Json *ours = parse_json("{}");
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++)
        json_set(ours, models[i][0], json_copy(train(models[i][0], models[i][1])));
    Json *theirs = parse_json(run_ok("OMP_NUM_THREADS=1 %s -B %s %s */settings.json", python,
                                     source_path("tests/reference/score_saved.py"),
                                     reference_path("rows.jsonl")));
    ck_assert_int_eq(cJSON_GetArraySize(theirs), G_N_ELEMENTS(models));
    JSON_EACH (model, theirs) {
        JSON_EACH (metric, model) {
            double reported = json_number(json_get(ours, model->string), metric->string, -1);
            ck_assert_msg(fabs(reported - metric->valuedouble) < 1e-5,
                          "%s: %s is %g here and %g there", model->string, metric->string, reported,
                          metric->valuedouble);
        }
    }
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("saved models");
    tcase_add_test(test_case(suite, "transformers"), saved_models_score_the_same_in_transformers);
    return suite;
}

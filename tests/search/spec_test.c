#include "common/finetune_settings.h"
#include "search/direction.h"
#include "tests/search/fixtures.h"

#define FINETUNE "finetune: {model: bert-base-uncased, train: t.csv}\n"

static const char full_spec[] = "name: nli\n"
                                "max_time: 1h 30m\n"
                                "objective: {metric: score, direction: maximize, over: last}\n"
                                "space:\n"
                                "  lr: {loguniform: [1e-6, 1e-4]}\n"
                                "  lora/size: {choice: [{r: 8, alpha: 16}, {r: 16, alpha: 32}]}\n"
                                "  mode: {choice: [no, 'true', \"\\U0001F600\", 007]}\n"
                                "sampler: tpe\n"
                                "confirm: {top: 2}\n"
                                "start_from: {lr: 2e-5}\n"
                                "resources: {gpus: 0.5, cpus: 2}\n"
                                "slurm: {time: 120, options: [--mem=16G]}\n"
                                "timeout: 90\n"
                                "env: {CUDA: 12.10}\n"
                                "command: [python, train.py, --version, 3.10]\n";

static Spec *parse(const char *text, const char *defaults, const char *overrides, Error *error) {
    SpecSource source = {text, -1, NULL, parse_json(defaults), parse_json(overrides)};
    Spec *spec = spec_parse(&source, error);
    return spec ? test_keep(spec, (GDestroyNotify)spec_free) : NULL;
}

static const char *document_of(const Spec *spec) {
    return json_text(spec->document);
}

START_TEST(every_key_is_read) {
    const Spec *spec = spec_of(full_spec);
    ck_assert(spec->kind == SPEC_COMMAND && spec->sampler == SAMPLER_TPE);
    ck_assert(spec->objective.maximize && spec->objective.over_last);
    ck_assert(spec->trials == 0 && spec->max_time_s == 5400 && spec->timeout_s == 90);
    ck_assert(spec->confirm_top == 2 && spec->confirm_seeds == 3 && spec->gpus == 0.5);
    ck_assert(spec->space.parameters[0].low == 1e-6);
    ck_assert(json_number(spec->start_settings->child, "lr", 0) == 2e-5);
    ck_assert_str_eq(json_string(spec->slurm, "time", ""), "120");
    ck_assert_str_eq(json_string(spec->env, "CUDA", ""), "12.10");
    assert_contains(document_of(spec), "[\"no\",\"true\",\"😀\",\"007\"]");
    assert_contains(document_of(spec), "\"--version\",\"3.10\"");
    assert_lacks(document_of(spec), "CUDA");
}
END_TEST

START_TEST(a_stored_spec_reads_back_the_same) {
    const char *const texts[] = {full_spec, FINETUNE, EXTERNAL "space: {x: 'int(1, 9, 2)'}"};
    const char *stored = document_of(spec_of(texts[_i]));
    ck_assert_str_eq(document_of(spec_of(stored)), stored);
}
END_TEST

START_TEST(files_as_editors_save_them_give_the_same_spec) {
    const char *const texts[] = {
        "\xef\xbb\xbf"
        "external: true\r\nobjective: loss\r\nspace:\r\n  x:\t{int: [1, 2]}\r\n",
        "---\nexternal: True # why\nobjective: 'loss'\nspace:\n  x:\n    int:\n    - 1\n    - "
        "2\n---\n",
        "{\n\t\"external\":true,\n\t\"objective\":\"loss\",\n\t\"space\":{\"x\":{\"int\":[1,2]}}"
        "\n}",
        "\xef\xbb\xbf{\"external\": true, \"objective\": \"loss\", \"space\": {\"x\": {\"int\": "
        "[1, 2],},},}",
        EXTERNAL "seed:\nspace: {x: {<<: &a {int: [1, 2]}}}"};
    ck_assert_str_eq(document_of(spec_of(texts[_i])),
                     document_of(spec_of(EXTERNAL "space: {x: {int: [1, 2]}}")));
}
END_TEST

/* clang-format off */
static const char *const refusals[][3] = {
    {EXTERNAL "trails: 5", "trails", "s.yaml: line 3: trails: unknown key; the nearest valid key is `trials`"},
    {"{\"external\": true,\n\"resources\": {\n\"gpu\": 1}}", "resources.gpu", "line 3: resources.gpu: unknown key; the nearest valid key is `gpus`"},
    {EXTERNAL "space:\n  x: {log_uniform: [1, 2]}", "space.x.log_uniform", "line 4: space.x.log_uniform: unknown key; the nearest valid key is `loguniform`"},
    {EXTERNAL "trials: 5\ntrials: 6", "trials", "line 4: trials: this key is given twice"},
    {"{\"a\": 1, \"a\": 2}", "a", "given twice"},
    {EXTERNAL "trials: 2.5", "trials", "whole number from 1"},
    {EXTERNAL "max_time: 2 weeks", "max_time", "such as 90s"},
    {EXTERNAL "sampler: bayes", "sampler", "one of auto, random, grid, tpe, gp"},
    {EXTERNAL "space: {x: [1, 2]}", "space.x", "{choice: [16, 32]}"},
    {EXTERNAL "space: {x: {uniform: [2, 1]}}", "space.x", "below the second"},
    {EXTERNAL "space: {x: {loguniform: [-5, -2]}}", "space.x", "above 0"},
    {EXTERNAL "space: {x: {int: [1, 2.5]}}", "space.x", "whole numbers"},
    {EXTERNAL "space: {x: {uniform: [0, 1], step: 2}}", "space.x", "no more than the range"},
    {EXTERNAL "space: {x: {choice: []}}", "space.x", "1 to 10,000"},
    {EXTERNAL "space: {x: {choice: [1, 1.0]}}", "space.x", "listed twice"},
    {EXTERNAL "space: {r: {int: [1, 2]}, x: {choice: [{r: 1}]}}", "space.x", "set by space.r too"},
    {EXTERNAL "space: {--x: {int: [1, 2]}}", "space.--x", "can't be a parameter's name"},
    {EXTERNAL "sampler: grid\nspace: {x: {uniform: [0, 1]}}", "space.x", "add `step`"},
    {EXTERNAL "space: {x: {int: [1, 2]}}\nstart_from:\n- {x: 1}\n- {x: 3}", "start_from.2.x", "line 6"},
    {EXTERNAL "name: ../up", "name", "such as `up`"},
    {EXTERNAL "workdir: here", "workdir", "absolute"},
    {EXTERNAL "command: x", "external", "exactly one of"},
    {EXTERNAL "resources: {gpus: 1.5}", "resources.gpus", "whole number"},
    {"command: x", "objective", "name the metric"},
    {"command: x\nobjective: score", "objective", "direction: maximize"},
    {"command: {{args}}", "", "line 1: a key must be text; quote"},
    {"command: x\nobjective: loss\nslurm: {options: [--mem, 16G]}", "slurm.options", "--mem=16G"},
    {"finetune:\n  model: m\n  train: t\n  learning_rat: 1", "finetune.learning_rat", "line 4"},
    {"finetune: {model: m}", "finetune.train", "needs `train`"},
    {FINETUNE "space: {learnig_rate: {uniform: [0, 1]}}", "space.learnig_rate", "`learning_rate`"},
    {FINETUNE "space: {per_device_train_batch_size: {uniform: [8, 32]}}", "space.per_device_train_batch_size", "whole numbers"},
    {FINETUNE "space: {model: {int: [8, 32]}}", "space.model", "choice"},
    {FINETUNE "space: {a: {choice: [{prefix: x}, {dropout: 0}]}}", "space.a", "in every choice"},
    {FINETUNE "space: {seed: {int: [1, 5]}}\nconfirm: true", "confirm", "fresh seeds"},
    {"space:\n\tx: 1", "", "line 2, column 1: not valid YAML"},
    {"a: 1\nname: caf\xe9\n", "", "line 2"},
    {"a: 1\n---\nb: 2", "", "line 2: a second document"},
    {"a: *b", "", "no anchor"},
    {"[1]", "", "a spec is a mapping"},
    {"", "", "exactly one of"},
};
/* clang-format on */

START_TEST(a_wrong_spec_is_refused_with_its_place_and_its_fix) {
    const Error *error = refusal_of(refusals[_i][0]);
    assert_contains(error->message, refusals[_i][2]);
    ck_assert_str_eq(error->field, refusals[_i][1]);
}
END_TEST

START_TEST(input_past_a_limit_is_refused) {
    g_autoptr(GString) aliases = g_string_new("a0: &a0 [1, 1]\n"),
                       wide = g_string_new(EXTERNAL "space:\n");
    for (int i = 1; i < 30; i++)
        g_string_append_printf(aliases, "a%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
    for (int i = 0; i <= SPACE_MAX_PARAMETERS; i++)
        g_string_append_printf(wide, "  p%d: {int: [1, 2]}\n", i);
    g_autofree char *deep = g_strnfill(100000, '['), *large = g_strnfill(SPEC_MAX_BYTES + 1, ' ');
    assert_contains(refusal_of(aliases->str)->message, "200,000 values");
    assert_contains(refusal_of(wide->str)->message, "more than 100 parameters");
    assert_contains(refusal_of(deep)->message, "32 levels");
    assert_contains(refusal_of(large)->message, "4 MiB");
}
END_TEST

START_TEST(damaged_text_is_read_or_refused_and_never_crashes) {
    static const char symbols[] = "{}[]:,-&*'\"\n 0.e\\#";
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int accepted = 0;
    for (int i = 0; i < 1500; i++) {
        g_autoptr(GString) text = g_string_new(full_spec);
        int place = g_rand_int_range(random, 0, (int)text->len - 8);
        g_string_erase(text, place, g_rand_int_range(random, 0, 8));
        g_string_insert_c(text, place, symbols[g_rand_int_range(random, 0, sizeof symbols - 1)]);
        Error error = {0};
        g_autoptr(Spec) spec = spec_parse(&(SpecSource){.text = text->str, .length = -1}, &error);
        accepted += spec != NULL;
        if (!spec && (error.kind != ERROR_INPUT || !*error.message))
            ck_abort_msg("no reason for: %s", text->str);
    }
    ck_assert(accepted > 0 && accepted < 1500);
}
END_TEST

START_TEST(defaults_stand_only_where_the_spec_is_silent) {
    const char *defaults = "{\"name\": \"my café\", \"workdir\": \"/a/b\", \"env\": {\"A\": \"1\", "
                           "\"B\": \"2\", \"HOME\": \"/h\"}}";
    Error error;
    const Spec *spec =
        parse(EXTERNAL "workdir: ../c\nenv: {A: 3, B: null}", defaults, "[]", &error);
    ck_assert_str_eq(spec->name, "my-cafe");
    ck_assert_str_eq(spec->workdir, "/a/c");
    ck_assert_str_eq(printed(json_copy(spec->env)), "{\"A\":\"3\",\"HOME\":\"/h\"}");
    ck_assert(spec->trials == 20 && spec->seed == 42 && spec->timeout_s == 86400);
    ck_assert_str_eq(parse(EXTERNAL "workdir: ~/x", defaults, "[]", &error)->workdir, "/h/x");
}
END_TEST

START_TEST(overrides_change_add_and_remove_keys) {
    Error error;
    const Spec *spec = parse("command: a\nobjective: loss\ntrials: 9\nparallel: 2", "{}",
                             "[\"trials=5\", \"parallel=null\", \"objective.over=last\", "
                             "\"space.opt.lr=loguniform(1e-6,1e-4)\", \"command=b: {{opt.lr}} #\"]",
                             &error);
    assert_ok(spec, error);
    ck_assert(spec->trials == 5 && spec->parallel == 0 && spec->objective.over_last);
    ck_assert_str_eq(printed(space_extremes(&spec->space)), "{\"opt.lr\":[1e-06,0.0001]}");
    ck_assert_str_eq(spec->command->valuestring, "b: {{opt.lr}} #");
    ck_assert_ptr_null(parse(EXTERNAL "trials: 1", "{}", "[\"trials=many\"]", &error));
    assert_contains(error.message, "--set trials=many: trials: must be");
    ck_assert_ptr_null(parse(EXTERNAL, "{}", "[\"trials\"]", &error));
    assert_contains(error.message, "key=value");
}
END_TEST

#define SEARCHED_RATE                                                                              \
    "finetune: {model: scratch, train: t.csv}\nspace: {learning_rate: {choice: [1, 2]}}"

START_TEST(an_overridden_setting_is_no_longer_searched) {
    Error error;
    const Spec *spec = parse(SEARCHED_RATE, "{}", "[\"finetune.learning_rate=1e-4\"]", &error);
    assert_ok(spec, error);
    ck_assert_int_eq(spec->space.count, 0);
    ck_assert_ptr_null(parse(SEARCHED_RATE, "{}", "[\"num_train_epochs=2\"]", &error));
    assert_contains(error.message, "as finetune.num_train_epochs");
}
END_TEST

START_TEST(devices_come_from_the_spec_or_else_the_environment) {
    static const char *const cases[][2] = {{"", "[\"3\",\"GPU-a\"]"},
                                           {"resources: {devices: 1}", "[\"1\"]"},
                                           {"resources: {devices: '0, 2'}", "[\"0\",\"2\"]"},
                                           {"resources: {devices: [0, 2]}", "[\"0\",\"2\"]"},
                                           {"slurm: true", "null"}};
    const char *start =
        "command: a\nobjective: loss\nenv: {CUDA_VISIBLE_DEVICES: '3,GPU-a,-1,0'}\n";
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Spec *first = spec_of(test_format("%s%s", start, cases[i][0]));
        const Spec *stored = spec_of(json_text(first->document));
        ck_assert_str_eq(printed(json_copy(stored->devices)), cases[i][1]);
    }
    assert_contains(refusal_of(test_format("%sresources: {devices: 'cuda:0'}", start))->message,
                    "such as [0, 2]");
}
END_TEST

START_TEST(a_direction_comes_only_from_a_name_that_settles_it) {
    const char *const names[][9] = {
        {"eval_loss", "val/loss", "top1_error", "testPerplexity", "eval_mse", "wer"},
        {"eval_accuracy", "eval_f1_micro", "eval_rougeL", "rouge1", "val_acc", "eval_exact_match",
         "eval_roc_auc", "eval_pearson"},
        {"score", "neg_log_loss", "accuracy_loss", "glossary", "accumulated", "accuracy_drop"}};
    for (int kind = 0; kind < 3; kind++)
        for (const char *const *name = names[kind]; *name; name++) {
            bool maximize = false;
            ck_assert_msg((direction_from_name(*name, &maximize) ? maximize : 2) == kind, "%s",
                          *name);
        }
}
END_TEST

START_TEST(finetune_gets_a_space_for_its_model_and_an_objective_later) {
    Spec *spec = spec_of("finetune: {model: google-t5/t5-small, train: t.csv, weight_decay: 0}");
    const char *space = printed(space_extremes(&spec->space));
    assert_contains(space, "\"learning_rate\":[3e-05,0.0015]");
    assert_lacks(space, "weight_decay");
    ck_assert_ptr_null(spec_objective_json(spec));
    Error error;
    assert_ok(spec_set_objective(spec, "eval_rougeL", &error), error);
    ck_assert(spec_of(document_of(spec))->objective.maximize);
    Study *study = test_keep(study_new(spec), (GDestroyNotify)study_free);
    ck_assert(param_of(study, start_trial(study), "learning_rate") == 3e-4);
}
END_TEST

START_TEST(the_schema_describes_every_key) {
    g_autoptr(Json) schema = spec_schema();
    const Json *keys = json_get(schema, "properties");
    JSON_EACH (key, spec_of(full_spec)->document)
        ck_assert_ptr_nonnull(json_string(json_get(keys, key->string), "description", NULL));
    const Json *settings = json_get(json_get(keys, "finetune"), "properties");
    for (const FinetuneSetting *setting = finetune_settings_table(); setting->name; setting++)
        ck_assert_ptr_nonnull(json_get(settings, setting->name));
    assert_contains(printed(json_copy(json_get(keys, "sampler"))), "\"enum\":[\"auto\",");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("spec");
    TCase *tests = test_case(suite, "spec");
    tcase_add_test(tests, every_key_is_read);
    tcase_add_loop_test(tests, a_stored_spec_reads_back_the_same, 0, 3);
    tcase_add_loop_test(tests, files_as_editors_save_them_give_the_same_spec, 0, 5);
    tcase_add_loop_test(tests, a_wrong_spec_is_refused_with_its_place_and_its_fix, 0,
                        G_N_ELEMENTS(refusals));
    tcase_add_test(tests, input_past_a_limit_is_refused);
    tcase_add_test(tests, damaged_text_is_read_or_refused_and_never_crashes);
    tcase_add_test(tests, defaults_stand_only_where_the_spec_is_silent);
    tcase_add_test(tests, overrides_change_add_and_remove_keys);
    tcase_add_test(tests, an_overridden_setting_is_no_longer_searched);
    tcase_add_test(tests, devices_come_from_the_spec_or_else_the_environment);
    tcase_add_test(tests, a_direction_comes_only_from_a_name_that_settles_it);
    tcase_add_test(tests, finetune_gets_a_space_for_its_model_and_an_objective_later);
    tcase_add_test(tests, the_schema_describes_every_key);
    return suite;
}

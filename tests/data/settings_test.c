#include "tests/data/fixture.h"

#define NEEDED "\"model\": \"m\", \"train\": \"t\""

START_TEST(parameters_lie_over_the_block_and_the_defaults) {
    Error error;
    g_auto(FinetuneSettings) settings;
    const Json *block =
        parse_json("{" NEEDED ", \"weight_decay\": 0.1, \"dropout\": 0.2, \"bf16\": false}");
    const Json *params = parse_json("{\"weight_decay\": 0.3, \"lr_scheduler_type\": \"cosine\"}");
    assert_ok(finetune_settings_read(block, params, &settings, &error), error);
    ck_assert(settings.weight_decay == 0.3 && settings.dropout == 0.2 && !settings.bf16);
    ck_assert_int_eq(settings.lr_scheduler_type, SCHEDULE_COSINE);
    ck_assert(settings.learning_rate == 5e-5 && settings.per_device_train_batch_size == 8);
    ck_assert(settings.header && !settings.validation);
}
END_TEST

static const char *const refused[][3] = {
    {"{" NEEDED ", \"lerning_rate\": 1}", "finetune.lerning_rate", "nearest is `learning_rate`"},
    {"{" NEEDED ", \"batch_size\": 1}", "finetune.batch_size", "`per_device_train_batch_size`"},
    {"{" NEEDED ", \"epochs\": 1}", "finetune.epochs", "`num_train_epochs`"},
    {"{" NEEDED ", \"max_length\": 12.5}", "finetune.max_length", "a whole number from 6 to"},
    {"{" NEEDED ", \"dropout\": \"high\"}", "finetune.dropout", "from 0 to 0.99, not \"high\""},
    {"{" NEEDED ", \"text\": [1, 2, 3]}", "finetune.text", "a list of at most 2"},
    {"{" NEEDED ", \"lr_scheduler_type\": \"x\"}", "finetune.lr_scheduler_type", "linear, cosine"},
    {"{\"model\": \"m\"}", "finetune.train", "finetune needs `train`"},
};

START_TEST(wrong_settings_are_refused_by_name) {
    Error error;
    g_auto(FinetuneSettings) settings;
    ck_assert(!finetune_settings_read(parse_json(refused[_i][0]), NULL, &settings, &error));
    ck_assert_str_eq(error.field, refused[_i][1]);
    assert_contains(error.message, refused[_i][2]);
}
END_TEST

void add_settings_tests(Suite *suite) {
    TCase *tests = test_case(suite, "settings");
    tcase_add_test(tests, parameters_lie_over_the_block_and_the_defaults);
    tcase_add_loop_test(tests, wrong_settings_are_refused_by_name, 0, G_N_ELEMENTS(refused));
}

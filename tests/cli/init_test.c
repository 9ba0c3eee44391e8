/* The spec that init proposes for a data file. */
#include "tests/support/support.h"

/* In `row`, %1$d is the row's number, %2$d is 0 or 1, and %3$d is 0, 1 or 2. */
static const struct {
    const char *file, *header, *row, *settings;
} files[] = {
    {"a.csv", "\xef\xbb\xbfid,premise,hypothesis,label\n",
     "%1$d,\"a premise, number %1$d\",the longer hypothesis number %1$d,%2$d\n",
     "  text: [\"premise\",\"hypothesis\"]\n  label: \"label\"\n"},
    {"a.csv", "Review text;mood\n", "the review with number %1$d;mood %2$d\n",
     "  text: \"Review text\"\n  label: \"mood\"\n"},
    {"a.tsv", "comment\ttoxic\tkind: rude\n", "the comment with number %1$d\t%2$d\t%2$d\n",
     "  text: \"comment\"\n  label: [\"toxic\",\"kind: rude\"]\n"},
    {"a.jsonl", "",
     "{\"article\": \"all of the article %1$d\", \"summary\": \"the summary %1$d\"}\n",
     "  text: \"article\"\n  target: \"summary\"\n"},
    {"a.csv", "", "the first sentence %1$d,the second sentence %1$d,%2$d.%3$d\n",
     "  text: [\"1\",\"2\"]\n  label: \"3\"\n"},
};

static void write_rows(const char *path, size_t kind) {
    g_autoptr(GString) text = g_string_new(files[kind].header);
    for (int i = 0; i < 60; i++)
        g_string_append_printf(text, files[kind].row, i, i % 2, i % 3);
    write_text(path, text->str);
}

START_TEST(the_columns_are_found_and_the_spec_passes_check) {
    write_rows(files[_i].file, _i);
    assert_contains(run_ok("fthpo init %s", files[_i].file), "fthpo run search.yaml");
    assert_contains(read_text("search.yaml"), files[_i].settings);
    const char *model =
        strstr(files[_i].settings, "target") ? source_path("tests/reference/models/t5") : "scratch";
    run_ok("fthpo check search.yaml --set finetune.model='%s'", model);
}
END_TEST

START_TEST(its_commented_settings_are_valid_too) {
    write_rows("a.csv", 0);
    run_ok("cp a.csv dev.csv; cp a.csv test.csv; mkdir specs; "
           "fthpo init a.csv --model scratch -o specs/far.yaml && fthpo check specs/far.yaml");
    run_ok("fthpo init a.csv --model scratch -o - | sed -E 's/^( *)# ( *[a-z_]+:)/\\1\\2/' | "
           "fthpo check - | grep weight_decay");
}
END_TEST

START_TEST(given_columns_stand_and_no_file_is_replaced) {
    write_rows("a.csv", 0);
    assert_contains(run_ok("fthpo init a.csv --text hypothesis -o -"), "text: \"hypothesis\"\n");
    Ran unknown = run_shell("fthpo init a.csv --label gold");
    ck_assert_int_eq(unknown.status, 2);
    assert_contains(unknown.err, "no column 'gold' among id, premise, hypothesis, label");
    ck_assert_int_eq(run_shell("fthpo init absent.csv").status, 2);
    write_text("search.yaml", "mine");
    ck_assert_int_eq(run_shell("fthpo init a.csv").status, 2);
    ck_assert_str_eq(read_text("search.yaml"), "mine");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("init");
    TCase *init = test_case(suite, "init");
    tcase_add_loop_test(init, the_columns_are_found_and_the_spec_passes_check, 0,
                        G_N_ELEMENTS(files));
    tcase_add_test(init, its_commented_settings_are_valid_too);
    tcase_add_test(init, given_columns_stand_and_no_file_is_replaced);
    return suite;
}

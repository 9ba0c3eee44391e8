/* CSV and JSON exports. The HTML one is among the page's tests. */
#include "tests/cli/searches.h"

START_TEST(csv_has_a_row_for_each_trial_best_first) {
    write_grid("grid",
               "[ $1 = 3 ] && exit 7\necho fthpo: loss=-0.$1 extra=1\necho fthpo: loss=5 extra=2\n",
               "");
    run_ok("fthpo run grid.yaml && fthpo export -o out.csv");
    ck_assert_str_eq(read_text("out.csv"), run_ok("fthpo export grid --format csv"));
    ck_assert_str_eq(run_ok("cut -d, -f2-8 out.csv"),
                     "rank,state,objective,best_epoch,params.x,metrics.loss,metrics.extra\n"
                     "1,completed,-0.2,1,2,-0.2,1\n"
                     "2,completed,-0.1,1,1,-0.1,1\n"
                     ",failed,,,3,,\n");
    assert_contains(run_shell("fthpo export -o out.xlsx").err, "out.xlsx gets CSV");
    ck_assert_str_eq(run_ok("fthpo export -o OUT.JSON; head -c 1 OUT.JSON"), "[");
    ck_assert_int_eq(run_shell("fthpo export -o absent/out.csv").status, 1);
}
END_TEST

static const char *const cells[][2] = {
    {"\"=1+1\"", "'=1+1"},
    {"\"+A1\"", "'+A1"},
    {"\"-2+3\"", "'-2+3"},
    {"\"@SUM(A1)\"", "'@SUM(A1)"},
    {"\" =A1\"", "' =A1"},
    {"\"\\t=A1\"", "\"'\t=A1\""},
    {"\"a;=A1\"", "\"a;=A1\""},
    {"-1e-5", "-1e-05"},
    {"\"\\\"q\\\",\\nr\"", "\"\"\"q\"\",\nr\""},
    {"[1, 2]", "\"[1,2]\""},
    {"naïve", "naïve"},
};

START_TEST(no_cell_reads_as_a_formula) {
    g_autoptr(GString) choices = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++)
        g_string_append_printf(choices, "%s%s", i ? ", " : "", cells[i][0]);
    write_text("wild.yaml",
               test_format("objective: loss\nsampler: grid\nspace: {v: {choice: [%s]}}\n"
                           "command: 'echo fthpo: loss=1 {{trainer}}'\n",
                           choices->str));
    const char *csv = run_ok("fthpo run wild.yaml >&2 && fthpo export");
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++)
        assert_contains(csv, test_format(",%s,", cells[i][1]));
}
END_TEST

START_TEST(json_is_an_array_of_whole_trials_without_the_environment) {
    g_setenv("MY_SECRET", "hunter2", TRUE);
    run_grid("grid");
    const Json *trials = parse_json(run_ok("fthpo export -o out.json; cat out.json"));
    ck_assert_int_eq(cJSON_GetArraySize(trials), 3);
    ck_assert(
        cJSON_Compare(json_first(trials), parse_json(run_ok("fthpo show best --json")), true));
    assert_lacks(run_ok("for f in csv json html; do fthpo export --format $f; done"), "hunter2");
}
END_TEST

START_TEST(a_search_of_many_pages_is_exported_whole) {
    enum { TRIALS = 1003 };
    daemon_start("");
    submit(test_format(
        "{\"name\": \"many\", \"external\": true, \"objective\": \"loss\", \"sampler\": \"grid\", "
        "\"trials\": %d, \"space\": {\"x\": {\"int\": [1, %d]}}}",
        TRIALS, TRIALS));
    for (int i = 0; i < TRIALS; i++)
        api_post("/searches/many/ask", NULL);
    api_post("/searches/many/trials/1002/reports", "{\"attempt\": 1, \"metrics\": {\"loss\": 1}}");
    run_ok("fthpo export | cut -d, -f1 >numbers");
    run_ok("{ echo number; echo 1002; seq 1001; echo 1003; } | cmp - numbers");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("export");
    TCase *export = test_case(suite, "export");
    tcase_add_test(export, csv_has_a_row_for_each_trial_best_first);
    tcase_add_test(export, no_cell_reads_as_a_formula);
    tcase_add_test(export, json_is_an_array_of_whole_trials_without_the_environment);
    tcase_add_test(export, a_search_of_many_pages_is_exported_whole);
    return suite;
}

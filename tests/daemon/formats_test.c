/* A database that a released version wrote opens whole, and its search goes on. Each file in
 * formats/ is such a dump, and never changes. */
#include "tests/support/service.h"

START_TEST(a_search_stored_in_format_1_carries_on) {
    run_ok("mkdir -p home; sqlite3 home/fthpo.db <'%s'", source_path("tests/daemon/formats/1.sql"));
    daemon_start("");
    ck_assert_double_eq(number_at(trial_of("s", 1), "params.lr"), 0.000895512);
    ck_assert_str_eq(text_at(trial_of("s", 1), "epochs.0.metrics.f1"), "nan");
    ck_assert_str_eq(text_at(api_get("/searches/s"), "failures.0.traceback"), "line 1\nline 2");
    api_post("/searches/s/trials/4/reports",
             "{\"attempt\": 1, \"epoch\": 3, \"metrics\": {\"loss\": 0.4}}");
    api_post("/searches/s/trials/4/finish", "{\"attempt\": 1}");
    ck_assert_double_eq(number_at(trial_of("s", 4), "rank"), 2);
    Json *asked[] = {api_post("/searches/s/ask", NULL), api_post("/searches/s/ask", NULL)};
    Json *resumed = asked[number_at(asked[1], "trial") == 3];
    ck_assert_double_eq(number_at(resumed, "trial"), 3);
    ck_assert_double_eq(number_at(resumed, "from_epoch"), 1);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("formats");
    tcase_add_test(test_case(suite, "formats"), a_search_stored_in_format_1_carries_on);
    return suite;
}

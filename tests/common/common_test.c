#include <math.h>
#include <unistd.h>

#include "common/files.h"
#include "common/text.h"
#include "tests/support/support.h"

START_TEST(any_finite_double_reads_back_to_the_same_bits) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 20000; i++) {
        double value = ldexp(g_rand_double(random) - 0.5, g_rand_int_range(random, -200, 200));
        g_autoptr(Json) number = cJSON_CreateNumber(value);
        if (parse_json(json_text(number))->valuedouble != value)
            ck_abort_msg("%a changed", value);
    }
}
END_TEST

START_TEST(non_finite_numbers_become_strings) {
    Json *value = parse_json("{\"a\": NaN, \"b\": -Infinity, \"c\": \"NaN\", \"d\": -1}");
    ck_assert(isnan(json_number(value, "a", 0)));
    json_set_number(value, "e", INFINITY);
    ck_assert_str_eq(json_text(value),
                     "{\"a\":\"nan\",\"b\":\"-inf\",\"c\":\"NaN\",\"d\":-1,\"e\":\"inf\"}");
}
END_TEST

START_TEST(what_cjson_would_misread_is_refused) {
    const char *deep = test_keep(g_strnfill(100, '['), g_free);
    const char *const cases[][2] = {{"{} x", "not valid JSON"}, {"\"a\\u0000b\"", "\\u0000"},
                                    {"[1,\n2,]", "line 2"},     {"\"\xff\"", "UTF-8"},
                                    {"", "not valid JSON"},     {deep, "64 levels"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Error error;
        ck_assert_ptr_null(json_parse(cases[i][0], -1, &error));
        assert_contains(error.message, cases[i][1]);
    }
    ck_assert_str_eq(parse_json("\"\\\\u0000\"")->valuestring, "\\u0000");
    ck_assert_ptr_null(json_get(parse_json("{\"Key\": 1}"), "key"));
}
END_TEST

START_TEST(publishing_replaces_a_folder) {
    Error error;
    write_text("staged/a", "first");
    assert_ok(folder_publish("staged", "model", &error), error);
    write_text("staged/b", "second");
    assert_ok(folder_publish("staged", "model", &error), error);
    ck_assert_str_eq(run_ok("ls . model"), ".:\nmodel\n\nmodel:\nb\n");
}
END_TEST

START_TEST(removal_does_not_follow_links) {
    Error error;
    write_text("mine/file", "keep");
    write_text("doomed/file", "");
    ck_assert_int_eq(symlink("../mine", "doomed/link"), 0);
    assert_ok(path_remove("doomed", &error), error);
    assert_ok(path_remove("doomed", &error), error);
    ck_assert_str_eq(run_ok("ls; cat mine/file"), "mine\nkeep");
}
END_TEST

START_TEST(the_nearest_word_is_found) {
    const char *const keys[] = {"trials", "timeout", "retries", NULL};
    ck_assert_str_eq(text_nearest("Trails", keys), "trials");
    ck_assert_uint_eq(text_distance("Trails", "trials"), 1);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("common");
    TCase *tests = test_case(suite, "common");
    tcase_add_test(tests, any_finite_double_reads_back_to_the_same_bits);
    tcase_add_test(tests, non_finite_numbers_become_strings);
    tcase_add_test(tests, what_cjson_would_misread_is_refused);
    tcase_add_test(tests, publishing_replaces_a_folder);
    tcase_add_test(tests, removal_does_not_follow_links);
    tcase_add_test(tests, the_nearest_word_is_found);
    return suite;
}

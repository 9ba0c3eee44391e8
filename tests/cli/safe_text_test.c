/* A log arrives in pieces that may cut anything in two. */
#include "cli/safe_text.h"
#include "tests/support/support.h"

static GString *random_output(GRand *random) {
    static const char *const pieces[] = {"a",   "\n",   "\r",       "\033", "[", "1;",   "m",
                                         "]0;", "\007", "\302\233", "日",   "😀", "\377", "\346"};
    GString *bytes = g_string_new(NULL);
    for (int i = 0; i < 30; i++) {
        guint pick = (guint)g_rand_int_range(random, 0, G_N_ELEMENTS(pieces) + 1);
        if (pick < G_N_ELEMENTS(pieces))
            g_string_append(bytes, pieces[pick]);
        else
            g_string_append_c(bytes, '\0');
    }
    return bytes;
}

START_TEST(output_is_harmless_and_the_same_wherever_it_is_cut) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) bytes = random_output(random);
        g_autoptr(GString) whole = g_string_new(NULL), joined = g_string_new(NULL);
        size_t cut = (size_t)g_rand_int_range(random, 0, (int)bytes->len);
        safe_output(whole, bytes->str, bytes->len, true);
        size_t used = safe_output(joined, bytes->str, cut, false);
        safe_output(joined, bytes->str + used, bytes->len - used, true);
        ck_assert_str_eq(joined->str, whole->str);
        ck_assert(g_utf8_validate(whole->str, (gssize)whole->len, NULL));
        ck_assert(!strpbrk(whole->str, "\033\007") && !strstr(whole->str, "\302\233"));
    }
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("safe text");
    tcase_add_test(test_case(suite, "output"), output_is_harmless_and_the_same_wherever_it_is_cut);
    return suite;
}

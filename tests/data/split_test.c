#include "tests/data/fixture.h"

#include "trial-runner/finetune/data/split_file.h"

/* 1,000 rows grouped by class: 700 of a, 200 of b, 99 of c and one d. */
static void write_skewed(void) {
    run_ok("(echo text,label; seq 1000 | awk '{print \"row \" $1 \",\" "
           "($1 <= 700 ? \"a\" : $1 <= 900 ? \"b\" : $1 < 1000 ? \"c\" : \"d\")}') > train.csv");
}

static const char *class_counts(const Split *split) {
    int counts[4] = {0};
    for (size_t row = 0; row < split->rows; row++)
        counts[split_class(split, row)]++;
    return test_format("%d %d %d %d", counts[0], counts[1], counts[2], counts[3]);
}

START_TEST(a_tenth_of_each_class_is_held_out) {
    write_skewed();
    Dataset *dataset = try_prepare("", test_format("'seed': %d", _i)).dataset;
    const char *counts = class_counts(&dataset->validation);
    ck_assert_msg(g_str_equal(counts, "70 20 10 0") || g_str_equal(counts, "70 20 9 0"), "%s",
                  counts);
    ck_assert_uint_eq(dataset->train.rows + dataset->validation.rows, 1000);
}
END_TEST

static const char *held_out(const char *request) {
    Dataset *dataset = try_prepare("", request).dataset;
    write_text("rows", rows_text(dataset, &dataset->validation));
    return run_ok("tr '|' '\\n' < rows | sort");
}

START_TEST(the_split_depends_on_the_seed_and_not_on_the_order) {
    write_skewed();
    const char *first = held_out("'seed': 1");
    ck_assert_str_ne(held_out("'seed': 2"), first);
    run_ok("(echo text,label; tail -n +2 train.csv | tac) > other && mv other train.csv");
    ck_assert_str_eq(held_out("'seed': 1"), first);
}
END_TEST

START_TEST(equal_inputs_stay_on_one_side) {
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    g_autoptr(GString) file = g_string_new("text,label\n");
    for (int row = 0; row < 600; row++)
        g_string_append_printf(file, "%d %s,%d\n", g_rand_int_range(random, 0, 200),
                               row % 2 ? "text" : " TEXT ", g_rand_int_range(random, 0, 3));
    write_text("train.csv", file->str);
    Prepared prepared = prepare("");
    const Split *train = &prepared.dataset->train, *validation = &prepared.dataset->validation;
    bool trained[200] = {false};
    for (size_t row = 0; row < train->rows; row++)
        trained[g_ascii_strtoll(split_text(train, row, TEXT_FIRST), NULL, 10)] = true;
    for (size_t row = 0; row < validation->rows; row++)
        ck_assert(!trained[g_ascii_strtoll(split_text(validation, row, TEXT_FIRST), NULL, 10)]);
    ck_assert_double_eq_tol(validation->rows, 60, 9);
    assert_lacks(prepared.warnings, "overlap");
}
END_TEST

START_TEST(tiny_files_are_split_or_refused) {
    write_text("train.csv", "text,label\na,pos\nb,neg\nc,neg\n");
    Prepared prepared = prepare("");
    ck_assert_uint_eq(prepared.dataset->validation.rows, 1);
    assert_contains(rows_text(prepared.dataset, &prepared.dataset->train), "a=pos");
    assert_contains(prepared.warnings, "small_validation");
    write_text("train.csv", "text,label\na,pos\nb,neg\n");
    assert_contains(refusal(""), "too few different texts");
}
END_TEST

START_TEST(samples_keep_the_balance) {
    write_skewed();
    Prepared prepared =
        prepare("'validation': 'train.csv', 'max_train_samples': 100, 'max_eval_samples': 10");
    ck_assert(g_str_has_prefix(class_counts(&prepared.dataset->train), "70 20 "));
    ck_assert(g_str_has_prefix(class_counts(&prepared.dataset->validation), "7 2 "));
    assert_contains(prepared.summary, "train: 100 of the 1000 rows of train.csv");
}
END_TEST

START_TEST(validation_texts_in_training_are_warned_of) {
    write_text("train.csv", "text,label\nGood film,pos\nbad,neg\n");
    write_text("dev.csv", "text,label\nawful,neg\ngood film ,pos\n");
    assert_contains(prepare("'validation': 'dev.csv'").warnings,
                    "overlap: 1 of the 2 validation texts also occur in training (see line 3 of");
}
END_TEST

void add_split_tests(Suite *suite) {
    TCase *tests = test_case(suite, "split");
    tcase_add_loop_test(tests, a_tenth_of_each_class_is_held_out, 0, 4);
    tcase_add_test(tests, the_split_depends_on_the_seed_and_not_on_the_order);
    tcase_add_loop_test(tests, equal_inputs_stay_on_one_side, 0, 4);
    tcase_add_test(tests, tiny_files_are_split_or_refused);
    tcase_add_test(tests, samples_keep_the_balance);
    tcase_add_test(tests, validation_texts_in_training_are_warned_of);
}

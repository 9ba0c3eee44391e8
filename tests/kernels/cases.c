#include "tests/kernels/rig.h"

/* clang-format off */
#define OPERATIONS(X) \
    X(memory, MEMORY_CASES) \
    X(product, PRODUCT_CASES) \
    X(move_rows, MOVE_CASES) \
    X(embed, EMBED_CASES) \
    X(activation, ACTIVATION_CASES) \
    X(norm, NORM_CASES) \
    X(attention, ATTENTION_CASES) \
    X(loss, LOSS_CASES) \
    X(top_k, TOP_K_CASES) \
    X(adamw, ADAMW_CASES)
/* clang-format on */

static void run_on_variant(int variant, const CaseList *list) {
    BackEnd back_end = open_back_end(variant);
    run_cases(back_end, list);
    back_end.kernels->close(back_end.kernels);
}

#define DEFINE_TEST(operation, list)                                                               \
    START_TEST(operation) {                                                                        \
        run_on_variant(_i, &(list));                                                               \
    }                                                                                              \
    END_TEST
OPERATIONS(DEFINE_TEST)

/* An operation is a Check case of its own, so CK_RUN_CASE picks it. */
static void add_operation(Suite *suite, const TTest *test, int variants) {
    TCase *operation = tcase_create(test->name);
    tcase_set_timeout(operation, 240);
    tcase_add_loop_test(operation, test, 0, variants);
    suite_add_tcase(suite, operation);
}

Suite *kernel_suite(const char *name, int variants) {
    Suite *suite = suite_create(name);
#define ADD_TEST(operation, list) add_operation(suite, operation, variants);
    OPERATIONS(ADD_TEST)
    return suite;
}

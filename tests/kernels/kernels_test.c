/* The case list on the CPU back end, for each instruction set that this machine has; or, with
 * FTHPO_CUDA_MODULE set, on that module. FTHPO_CASE_SIZE is tiny, medium or large, and
 * ONEDNN_MAX_CPU_ISA picks one instruction set. */
#include "tests/kernels/cases.h"
#include "tests/support/support.h"

/* oneDNN's names. Where the CPU lacks one, the next lower one runs again. */
static const char *const INSTRUCTION_SETS[] = {"ALL", "AVX2", "SSE41"};

static CaseSize largest_size(CaseSize usual) {
    const char *const names[] = {[TINY] = "tiny", [MEDIUM] = "medium", [LARGE] = "large"};
    for (CaseSize size = TINY; size <= LARGE; size++)
        if (g_strcmp0(g_getenv("FTHPO_CASE_SIZE"), names[size]) == 0)
            return size;
    return usual;
}

BackEnd open_back_end(int variant) {
    const char *module = g_getenv("FTHPO_CUDA_MODULE");
    KernelsOptions options = {
        .bf16 = variant % 2, .force_bf16 = variant % 2, .threads = variant / 2 == 1 ? 2 : 3};
    KernelsError error;
    g_setenv("ONEDNN_MAX_CPU_ISA", INSTRUCTION_SETS[variant / 2], false);
    Kernels *kernels =
        module ? kernels_open_cuda(module, &options, &error) : kernels_open_cpu(&options, &error);
    ck_assert_msg(kernels, "%s", error.message);
    return (BackEnd){kernels, largest_size(module ? LARGE : MEDIUM)};
}

START_TEST(a_missing_module_is_explained) {
    KernelsError error;
    ck_assert_ptr_null(kernels_open_cuda("/nowhere/fthpo-cuda.so", &(KernelsOptions){0}, &error));
    assert_contains(error.message, "/nowhere/fthpo-cuda.so");
    assert_contains(error.message, "CUDA Toolkit");
}
END_TEST

START_TEST(the_instruction_set_can_be_limited) {
    g_setenv("ONEDNN_MAX_CPU_ISA", "SSE41", true);
    KernelsError error;
    Kernels *kernels = kernels_open_cpu(&(KernelsOptions){.bf16 = true}, &error);
    ck_assert_str_eq(kernels->device_name, "CPU");
    ck_assert_int_eq(kernels->precision, PRECISION_FP32);
    kernels->close(kernels);
}
END_TEST

/* AddressSanitizer would otherwise end the process at an allocation that can't succeed. */
const char *__asan_default_options(void);
const char *__asan_default_options(void) {
    return "allocator_may_return_null=1";
}

START_TEST(a_lack_of_memory_sticks) {
    KernelsError error;
    Kernels *kernels = kernels_open_cpu(&(KernelsOptions){.threads = 64}, &error);
    Attention beyond_any_address_space = {
        1, 1, 128, .query_count = 1, .key_count = 1 << 30, .max_queries = 1, .max_keys = 1 << 30};
    kernels->attention(kernels, &beyond_any_address_space);
    ck_assert(!kernels->synchronize(kernels));
    float from = 1, to;
    kernels->convert(kernels, &to, &from, 1);
    ck_assert(!kernels->download(kernels, &to, &from, sizeof to));
    ck_assert(kernels->error.out_of_memory);
    assert_contains(kernels->error.message, "max_length");
    kernels->close(kernels);
}
END_TEST

static bool kept(Dropout dropout, int row, int head, int column) {
    return dropout_keeps(dropout, dropout_row_key(dropout, row, head), column);
}

/* Each bound is four standard deviations. */
START_TEST(dropout_has_its_rate_and_is_independent_along_every_input) {
    enum { SIDE = 400, NEIGHBOURS = 8 };
    Dropout dropout = dropout_make(0.1f, 42, 3, 5);
    Dropout others[] = {dropout_make(0.1f, 43, 3, 5), dropout_make(0.1f, 42 + (1ULL << 32), 3, 5),
                        dropout_make(0.1f, 42, 4, 5), dropout_make(0.1f, 42, 3, 6)};
    double dropped = 0, both[NEIGHBOURS] = {0};
    for (int i = 0; i < SIDE * SIDE; i++) {
        int row = i / SIDE, column = i % SIDE;
        if (kept(dropout, row, 0, column))
            continue;
        dropped++;
        bool neighbours[NEIGHBOURS] = {
            kept(dropout, row + 1, 0, column), kept(dropout, row, 1, column),
            kept(dropout, row, 0, column + 1), kept(dropout, row, 0, column + 2)};
        for (int n = 0; n < NEIGHBOURS; n++)
            both[n] += !(n < 4 ? neighbours[n] : kept(others[n - 4], row, 0, column));
    }
    ck_assert_double_eq_tol(dropped / (SIDE * SIDE), 0.1, 0.003);
    for (int n = 0; n < NEIGHBOURS; n++)
        ck_assert_double_eq_tol(both[n] / dropped, 0.1, 0.0095);
}
END_TEST

Suite *test_suite(void) {
    if (g_getenv("FTHPO_CUDA_MODULE"))
        return kernel_suite("cuda", 2);
    int sets = g_getenv("ONEDNN_MAX_CPU_ISA") ? 1 : G_N_ELEMENTS(INSTRUCTION_SETS);
    Suite *suite = kernel_suite("cpu", 2 * sets);
    TCase *table = test_case(suite, "table");
    tcase_add_test(table, a_missing_module_is_explained);
    tcase_add_test(table, the_instruction_set_can_be_limited);
    tcase_add_test(table, a_lack_of_memory_sticks);
    tcase_add_test(table, dropout_has_its_rate_and_is_independent_along_every_input);
    return suite;
}

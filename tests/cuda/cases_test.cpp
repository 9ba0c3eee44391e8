/* The case list, on the CUDA back end built against the stand-in. */
#include "kernels/cuda/device.cuh"
#include "tests/kernels/cases.h"
#include "tests/support/support.h"

namespace {

const struct {
    const char *capability;
    bool asks_for_bf16;
    Precision precision;
    bool starts_without_scratch; /* so that it must grow, and attention takes few heads at a time */
    CaseSize largest;
} VARIANTS[] = {
    {"80", false, PRECISION_FP32, false, TINY},
    {"90", true, PRECISION_BF16, false, TINY},
    {"75", true, PRECISION_FP32, true, MEDIUM},
    {"80", true, PRECISION_BF16, true, MEDIUM},
};

} // namespace

BackEnd open_back_end(int variant) {
    const auto &machine = VARIANTS[variant];
    g_setenv("STAND_IN_CAPABILITY", machine.capability, TRUE);
    KernelsOptions options = {machine.asks_for_bf16};
    KernelsError error;
    Kernels *kernels = fthpo_cuda_open(KERNELS_LAYOUT, &options, &error);
    assert_ok(kernels, error);
    ck_assert_int_eq(kernels->precision, machine.precision);
    if (machine.starts_without_scratch) {
        device_of(kernels).scratch_bytes = 0;
        device_of(kernels).first_scratch_bytes = 64 << 10;
    }
    return {kernels, machine.largest};
}

Suite *test_suite(void) {
    return kernel_suite("CUDA on the stand-in", G_N_ELEMENTS(VARIANTS));
}

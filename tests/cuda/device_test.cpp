/* The CUDA back end's errors, memory and waits, on the stand-in. */
#include <numeric>
#include <vector>

#include "kernels/cuda/device.cuh"
#include "tests/support/support.h"

namespace {

const KernelsOptions FP32 = {};

Kernels *open_table() {
    KernelsError error;
    Kernels *kernels = fthpo_cuda_open(KERNELS_LAYOUT, &FP32, &error);
    assert_ok(kernels, error);
    return kernels;
}

size_t free_bytes() {
    size_t available, total;
    cudaMemGetInfo(&available, &total);
    return available;
}

const struct {
    const char *variable, *value, *cause, *fix;
    bool out_of_memory;
} MACHINES[] = {
    {"STAND_IN_DRIVER", "0", "no NVIDIA driver", "Install one"},
    {"STAND_IN_DRIVER", "12040", "supports CUDA 12.4", "Update the driver"},
    {"STAND_IN_CAPABILITY", "70", "compute capability 7.0", "Use a newer GPU"},
    {"STAND_IN_ERROR", "100", "can't open the GPU", "CUDA_VISIBLE_DEVICES"},
    {"STAND_IN_ERROR", "46", "exclusive mode", "wait for it"},
    {"STAND_IN_ERROR", "803", "can't open the GPU", "reboot"},
    {"STAND_IN_MEMORY_MIB", "8", "can't allocate", "nvidia-smi lists who holds it", true},
};

} // namespace

START_TEST(an_unfit_machine_is_told_the_cause_and_the_fix) {
    g_setenv(MACHINES[_i].variable, MACHINES[_i].value, TRUE);
    size_t before = free_bytes();
    KernelsError error;
    ck_assert_ptr_null(fthpo_cuda_open(KERNELS_LAYOUT, &FP32, &error));
    assert_contains(error.message, MACHINES[_i].cause);
    assert_contains(error.message, MACHINES[_i].fix);
    ck_assert_int_eq(error.out_of_memory, MACHINES[_i].out_of_memory);
    ck_assert_uint_eq(free_bytes(), before);
}
END_TEST

START_TEST(a_module_from_another_version_is_refused) {
    KernelsError error;
    ck_assert_ptr_null(fthpo_cuda_open(KERNELS_LAYOUT + 8, &FP32, &error));
    assert_contains(error.message, "another version");
}
END_TEST

START_TEST(a_refused_allocation_does_no_harm_and_closing_frees_everything) {
    size_t before = free_bytes();
    Kernels *kernels = open_table();
    ck_assert_ptr_null(kernels->allocate(kernels, kernels->available_bytes(kernels) + 1));
    auto *memory = static_cast<float *>(kernels->allocate(kernels, 8));
    kernels->convert(kernels, memory, memory + 1, 1);
    assert_ok(kernels->synchronize(kernels), kernels->error);
    kernels->release(kernels, memory);
    kernels->close(kernels);
    ck_assert_uint_eq(free_bytes(), before);
}
END_TEST

START_TEST(scratch_that_cannot_grow_is_reported_at_every_wait) {
    g_setenv("STAND_IN_MEMORY_MIB", "33", TRUE);
    Kernels *kernels = open_table();
    std::vector<int32_t> ids(1 << 20);
    Embed embed = {static_cast<int>(ids.size()), 1, 1, {}, {ids.data()}};
    kernels->embed(kernels, &embed);
    Norm too_wide = {1, 1 << 20};
    kernels->norm(kernels, &too_wide);
    ck_assert(!kernels->synchronize(kernels) && !kernels->synchronize(kernels));
    ck_assert(kernels->error.out_of_memory);
    assert_contains(kernels->error.message, "working memory");
    kernels->close(kernels);
}
END_TEST

START_TEST(a_model_that_is_too_wide_is_refused) {
    Kernels *kernels = open_table();
    Norm norm = {1, 4097};
    kernels->norm(kernels, &norm);
    ck_assert(!kernels->synchronize(kernels) && !kernels->error.out_of_memory);
    assert_contains(kernels->error.message, "hidden size is 4097");
    kernels->close(kernels);
}
END_TEST

START_TEST(an_upload_larger_than_the_staging_area_arrives_whole) {
    Kernels *kernels = open_table();
    std::vector<uint32_t> sent(STAGING_PARTS * STAGING_PART_BYTES / 4 + 1001), got(sent.size());
    std::iota(sent.begin(), sent.end(), 1);
    auto *memory = static_cast<uint32_t *>(kernels->allocate(kernels, 4 * sent.size()));
    kernels->upload(kernels, memory, sent.data(), 12);
    kernels->upload(kernels, memory + 3, &sent[3], 4 * (sent.size() - 3));
    assert_ok(kernels->download(kernels, got.data(), memory, 4 * got.size()), kernels->error);
    ck_assert(got == sent);
    kernels->release(kernels, memory);
    kernels->close(kernels);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("CUDA device on the stand-in");
    TCase *device = test_case(suite, "device");
    tcase_add_loop_test(device, an_unfit_machine_is_told_the_cause_and_the_fix, 0,
                        G_N_ELEMENTS(MACHINES));
    tcase_add_test(device, a_module_from_another_version_is_refused);
    tcase_add_test(device, a_refused_allocation_does_no_harm_and_closing_frees_everything);
    tcase_add_test(device, scratch_that_cannot_grow_is_reported_at_every_wait);
    tcase_add_test(device, a_model_that_is_too_wide_is_refused);
    tcase_add_test(device, an_upload_larger_than_the_staging_area_arrives_whole);
    return suite;
}

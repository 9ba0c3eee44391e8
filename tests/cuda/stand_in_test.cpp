/* The stand-in catches the mistakes that it is there to catch. */
#include <cstdio>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernels/cuda/vectors.cuh"
#include "tests/cuda/stand_in/cublas_v2.h"
#include "tests/support/support.h"

namespace {

cudaStream_t stream() {
    static cudaStream_t only;
    if (!only)
        cudaStreamCreateWithFlags(&only, cudaStreamNonBlocking);
    return only;
}

float *device_floats(size_t count) {
    void *memory;
    ck_assert_int_eq(cudaMalloc(&memory, count * sizeof(float)), cudaSuccess);
    return static_cast<float *>(memory);
}

float fetch(const float *address) {
    float value;
    cudaMemcpyAsync(&value, address, sizeof value, cudaMemcpyDeviceToHost, stream());
    return value;
}

using Kernel = void (*)(float *);

cudaError_t run(Kernel kernel, float *memory, dim3 blocks = 1, dim3 threads = 64,
                size_t shared_bytes = 256) {
    launch_kernel(kernel, blocks, threads, shared_bytes, stream(), memory);
    return cudaGetLastError();
}

void nothing(float *) {}

void skip_barrier(float *) {
    if (threadIdx.x < 32)
        __syncthreads();
}

void skip_shuffle(float *out) {
    if (threadIdx.x % 2)
        *out = __shfl_xor_sync(0xffffffff, 1.0f, 1);
}

void overrun_shared(float *) {
    shared_memory<float>()[threadIdx.x + 1] = 0;
}

void read_askew(float *memory) {
    *memory = read_aligned<4>(memory + 1).sum();
}

void copy_askew(float *memory) {
    copy_async(shared_memory<float>(), memory + 1);
}

void write_own(float *memory) {
    memory[threadIdx.x] = 1;
}

void overrun_allocation() {
    float *memory = device_floats(63);
    run(write_own, memory);
    cudaFree(memory);
}

const struct {
    void (*commit)();
    const char *message; /* empty where the process just crashes */
} MISTAKES[] = {
    {[] { *static_cast<volatile float *>(device_floats(1)) = 1; }, ""},
    {[] { run(overrun_shared, nullptr); }, ""},
    {[] { run(read_askew, device_floats(8)); }, ""},
    {overrun_allocation, ""},
    {[] { run(copy_askew, device_floats(8)); }, "not aligned"},
    {[] { run(skip_barrier, nullptr); }, "divergent barrier"},
    {[] { run(skip_shuffle, device_floats(1)); }, "divergent barrier"},
    {[] { cudaMemsetAsync(device_floats(2), 0, 9, stream()); }, "not within an allocation"},
    {[] { cudaMemsetAsync(device_floats(2), 0, 8, nullptr); }, "default stream"},
#if __has_builtin(__builtin_clear_padding)
    {[] { run(nothing, new float); }, "host pointer"},
#endif
};

template <bool WAITS> void pass_between_warps(float *out) {
    shared_memory<float>()[threadIdx.x] = 1;
    if (WAITS)
        __syncthreads();
    if (threadIdx.x == 0)
        out[blockIdx.x] = shared_memory<float>()[63];
}

void read_around_wait(float *memory) {
    float *own = shared_memory<float>() + size_t(4) * threadIdx.x;
    copy_async(own, memory);
    memory[4] = *own;
    wait_for_copies();
    memory[5] = *own;
}

} // namespace

START_TEST(a_mistake_ends_the_process) {
    pid_t child = fork();
    if (child == 0) {
        const rlimit no_core = {0, 0};
        setrlimit(RLIMIT_CORE, &no_core);
        if (freopen("errors", "w", stderr) && setvbuf(stderr, nullptr, _IONBF, 0) == 0)
            MISTAKES[_i].commit();
        _exit(0);
    }
    int status;
    waitpid(child, &status, 0);
    const char *errors = read_text("errors");
    ck_assert_msg(status != 0 || strstr(errors, "runtime error"), "mistake %d went unnoticed", _i);
    assert_contains(errors, MISTAKES[_i].message);
}
END_TEST

START_TEST(launches_have_the_hardwares_limits) {
    ck_assert_int_eq(run(nothing, nullptr, 0), cudaErrorInvalidConfiguration);
    ck_assert_int_eq(run(nothing, nullptr, dim3(1, 65536)), cudaErrorInvalidConfiguration);
    ck_assert_int_eq(run(nothing, nullptr, 1, dim3(64, 17)), cudaErrorInvalidConfiguration);
    ck_assert_int_eq(run(nothing, nullptr, 1, 32, 49 << 10), cudaErrorInvalidValue);
    auto *kernel = reinterpret_cast<const void *>(nothing);
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 65 << 10);
    ck_assert_int_eq(run(nothing, nullptr, 1, 32, 65 << 10), cudaSuccess);
    g_setenv("STAND_IN_CAPABILITY", "75", TRUE);
    ck_assert_int_eq(
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 65 << 10),
        cudaErrorInvalidValue);
}
END_TEST

START_TEST(a_missing_barrier_or_wait_gives_nan) {
    float *memory = device_floats(8);
    run(pass_between_warps<true>, memory, 2);
    ck_assert_float_eq(fetch(memory) + fetch(memory + 1), 2);
    run(read_around_wait, memory, 1, 32, 512);
    ck_assert_float_nan(fetch(memory + 4));
    ck_assert_float_eq(fetch(memory + 5), 1);
    run(pass_between_warps<false>, memory, 2);
    ck_assert_float_nan(fetch(memory) + fetch(memory + 1));
}
END_TEST

/* [1 3; 2 4] [5; 6], stored by columns. */
START_TEST(cublas_is_column_major_and_checks_its_arguments) {
    const float values[] = {1, 2, 3, 4, 5, 6}, one = 1, zero = 0;
    float *memory = device_floats(8);
    cudaMemcpyAsync(memory, values, sizeof values, cudaMemcpyHostToDevice, stream());
    cublasHandle_t handle;
    cublasCreate(&handle);
    cublasSetStream(handle, stream());
    cublasSetWorkspace(handle, device_floats(64), 256);
    auto multiply = [&](cublasOperation_t on_a, int lda, cudaDataType c_type) {
        return cublasGemmEx(handle, on_a, CUBLAS_OP_N, 2, 1, 2, &one, memory, CUDA_R_32F, lda,
                            memory + 4, CUDA_R_32F, 2, &zero, memory + 6, c_type, 2,
                            CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    };
    ck_assert_int_eq(multiply(CUBLAS_OP_N, 2, CUDA_R_32F), CUBLAS_STATUS_SUCCESS);
    ck_assert_float_eq(fetch(memory + 6), 23);
    ck_assert_int_eq(multiply(CUBLAS_OP_T, 2, CUDA_R_32F), CUBLAS_STATUS_SUCCESS);
    ck_assert_float_eq(fetch(memory + 6), 17);
    ck_assert_int_eq(multiply(CUBLAS_OP_N, 1, CUDA_R_32F), CUBLAS_STATUS_INVALID_VALUE);
    ck_assert_int_eq(multiply(CUBLAS_OP_N, 2, CUDA_R_16BF), CUBLAS_STATUS_NOT_SUPPORTED);
    cublasDestroy(handle);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("CUDA stand-in");
    TCase *checks = test_case(suite, "checks");
    tcase_add_loop_test(checks, a_mistake_ends_the_process, 0, G_N_ELEMENTS(MISTAKES));
    tcase_add_test(checks, launches_have_the_hardwares_limits);
    tcase_add_test(checks, a_missing_barrier_or_wait_gives_nan);
    tcase_add_test(checks, cublas_is_column_major_and_checks_its_arguments);
    return suite;
}

#include "kernels/cuda/product.cuh"

#include <cublas_v2.h>

#include "kernels/cuda/entries.cuh"
#include "kernels/cuda/strips.cuh"

struct Blas {
    cublasHandle_t handle;
    void *workspace;
};

namespace {

/* What the cuBLAS manual advises for Hopper, the most of any generation. */
constexpr size_t WORKSPACE_BYTES = 32 << 20;

bool check(Device &device, cublasStatus_t status, const char *doing) {
    if (status == CUBLAS_STATUS_ALLOC_FAILED)
        return device_check(device, cudaErrorMemoryAllocation, doing);
    if (status != CUBLAS_STATUS_SUCCESS)
        device_fail(device,
                    "cuBLAS can't %s: %s. Check that the GPU has free memory, then run "
                    "scripts/gpu-check and report what it prints",
                    doing, cublasGetStatusString(status));
    return !device.failed;
}

cublasOperation_t operation(bool transpose) {
    return transpose ? CUBLAS_OP_T : CUBLAS_OP_N;
}

template <class T> __global__ void fill_with_bias(Product op) {
    Place place = own_place(op.m, op.n);
    place.store<T>(op.c, stride_or(op.c_stride, op.n), place.load_vector(op.bias));
}

} // namespace

/* Setting the stream resets the workspace, so it comes first. The math mode keeps every partial
 * sum in fp32, and leaves TF32 off. */
bool blas_open(Device &device) {
    Blas &blas = *(device.blas = new Blas{});
    return check(device, cublasCreate(&blas.handle), "start") &&
           check(device, cublasSetStream(blas.handle, device.stream), "take a stream") &&
           device_check(device, cudaMalloc(&blas.workspace, WORKSPACE_BYTES),
                        "allocate cuBLAS's workspace") &&
           check(device, cublasSetWorkspace(blas.handle, blas.workspace, WORKSPACE_BYTES),
                 "take its workspace") &&
           check(device,
                 cublasSetMathMode(blas.handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
                 "set its precision");
}

void blas_close(Device &device) {
    if (!device.blas)
        return;
    if (device.blas->handle)
        cublasDestroy(device.blas->handle);
    cudaFree(device.blas->workspace);
    delete device.blas;
}

/* cuBLAS is column-major and so sees each matrix transposed. It is asked for c' = b' a'. */
void blas_multiply(Device &device, const Product &op, Batch batch) {
    if (device.failed)
        return;
    cudaDataType type = device.precision == PRECISION_BF16 ? CUDA_R_16BF : CUDA_R_32F;
    cudaDataType c_type = op.c_is_float ? CUDA_R_32F : type;
    cublasOperation_t on_a = operation(op.transpose_a), on_b = operation(op.transpose_b);
    int lda = stride_or(op.a_stride, op.transpose_a ? op.m : op.k);
    int ldb = stride_or(op.b_stride, op.transpose_b ? op.k : op.n);
    int ldc = stride_or(op.c_stride, op.n);
    float alpha = op.scale != 0 ? op.scale : 1, beta = op.accumulate;
    cublasHandle_t handle = device.blas->handle;
    cublasStatus_t status =
        batch.count == 1
            ? cublasGemmEx(handle, on_b, on_a, op.n, op.m, op.k, &alpha, op.b, type, ldb, op.a,
                           type, lda, &beta, op.c, c_type, ldc, CUBLAS_COMPUTE_32F,
                           CUBLAS_GEMM_DEFAULT)
            : cublasGemmStridedBatchedEx(handle, on_b, on_a, op.n, op.m, op.k, &alpha, op.b, type,
                                         ldb, batch.b_step, op.a, type, lda, batch.a_step, &beta,
                                         op.c, c_type, ldc, batch.c_step, batch.count,
                                         CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    check(device, status, "multiply matrices");
}

void cuda_product(Kernels *kernels, const Product *op) {
    Device &device = device_of(kernels);
    Product product = *op;
    if (op->bias) {
        auto fill = op->c_is_float ? +fill_with_bias<float> : FOR_PRECISION(device, fill_with_bias);
        launch(device, fill, strips(op->m, op->n), *op);
        product.accumulate = true;
    }
    blas_multiply(device, product, {1, 0, 0, 0});
}

#include <vector>

#include "tests/cuda/stand_in/cublas_v2.h"
#include "tests/cuda/stand_in/machine.h"
#include "tests/cuda/stand_in/memory.h"

using namespace stand_in;

struct StandInBlas {
    cudaStream_t stream;
    bool has_workspace;
};

namespace {

/* One matrix of a batch, as it is stored. */
struct Matrix {
    char *start;
    cudaDataType type;
    int rows, columns, leading;
    long long step;

    size_t element_bytes() const {
        return type == CUDA_R_32F ? 4 : 2;
    }
    char *at(int row, int column) const {
        return start + (row + size_t(column) * leading) * element_bytes();
    }
    float get(int row, int column) const {
        if (type == CUDA_R_32F)
            return *reinterpret_cast<float *>(at(row, column));
        return bf16_to_float(*reinterpret_cast<uint16_t *>(at(row, column)));
    }
    void set(int row, int column, float value) const {
        if (type == CUDA_R_32F)
            *reinterpret_cast<float *>(at(row, column)) = value;
        else
            *reinterpret_cast<uint16_t *>(at(row, column)) = bf16_from_float(value);
    }
    Matrix in_batch(int batch) const {
        Matrix moved = *this;
        moved.start += batch * step * element_bytes();
        require_aligned(moved.start, element_bytes());
        require_device(moved.start, moved.at(rows, columns - 1) - moved.start);
        return moved;
    }
};

/* `rows` and `columns` are those after the operation. */
Matrix stored(const void *start, cudaDataType type, cublasOperation_t operation, int rows,
              int columns, int leading, long long step) {
    bool plain = operation == CUBLAS_OP_N;
    return {static_cast<char *>(const_cast<void *>(start)),
            type,
            plain ? rows : columns,
            plain ? columns : rows,
            leading,
            step};
}

std::vector<float> by_columns(const Matrix &matrix, cublasOperation_t operation) {
    std::vector<float> values(size_t(matrix.rows) * matrix.columns);
    for (int column = 0; column < matrix.columns; column++)
        for (int row = 0; row < matrix.rows; row++)
            values[operation == CUBLAS_OP_N ? row + size_t(column) * matrix.rows
                                            : column + size_t(row) * matrix.columns] =
                matrix.get(row, column);
    return values;
}

void multiply(float alpha, const std::vector<float> &a, const std::vector<float> &b, int depth,
              float beta, const Matrix &c) {
    for (int n = 0; n < c.columns; n++) {
        std::vector<float> sums(c.rows);
        for (int k = 0; k < depth; k++)
            for (int m = 0; m < c.rows; m++)
                sums[m] += a[m + size_t(k) * c.rows] * b[k + size_t(n) * depth];
        for (int m = 0; m < c.rows; m++)
            c.set(m, n, alpha * sums[m] + (beta == 0 ? 0 : beta * c.get(m, n)));
    }
}

cublasStatus_t check(const Matrix &a, const Matrix &b, const Matrix &c) {
    for (const Matrix &matrix : {a, b, c})
        if (matrix.rows < 1 || matrix.columns < 1 || matrix.leading < matrix.rows)
            return CUBLAS_STATUS_INVALID_VALUE;
    bool types_fit = a.type == b.type && (c.type == a.type || c.type == CUDA_R_32F);
    bool card_fits = a.type == CUDA_R_32F || capability() >= 80;
    return types_fit && card_fits ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_SUPPORTED;
}

} // namespace

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
    *handle = new StandInBlas{};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
    delete handle;
    return CUBLAS_STATUS_SUCCESS;
}

/* As in the library, this forgets the workspace. */
cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
    *handle = {stream, false};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *workspace, size_t bytes) {
    require_device(workspace, bytes);
    require_aligned(workspace, 256);
    handle->has_workspace = true;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t, cublasMath_t) {
    return CUBLAS_STATUS_SUCCESS;
}

const char *cublasGetStatusString(cublasStatus_t status) {
    return status == CUBLAS_STATUS_NOT_SUPPORTED ? "not supported" : "an invalid value";
}

cublasStatus_t cublasGemmStridedBatchedEx(
    cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m, int n, int k,
    const void *alpha, const void *a, cudaDataType a_type, int lda, long long a_step, const void *b,
    cudaDataType b_type, int ldb, long long b_step, const void *beta, void *c, cudaDataType c_type,
    int ldc, long long c_step, int batches, cublasComputeType_t, cublasGemmAlgo_t) {
    require_stream(handle->stream);
    if (!handle->has_workspace)
        fault("cuBLAS has no workspace of its own");
    Matrix left = stored(a, a_type, transa, m, k, lda, a_step);
    Matrix right = stored(b, b_type, transb, k, n, ldb, b_step);
    Matrix result = stored(c, c_type, CUBLAS_OP_N, m, n, ldc, c_step);
    if (cublasStatus_t status = check(left, right, result))
        return status;
    float scale = *static_cast<const float *>(alpha), kept = *static_cast<const float *>(beta);
    DeviceAccess access;
    for (int batch = 0; batch < batches; batch++)
        multiply(scale, by_columns(left.in_batch(batch), transa),
                 by_columns(right.in_batch(batch), transb), k, kept, result.in_batch(batch));
    return CUBLAS_STATUS_SUCCESS;
}

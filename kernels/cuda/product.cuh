/* Matrix products through cuBLAS. */
#pragma once

#include "kernels/cuda/device.cuh"

bool blas_open(Device &device);
void blas_close(Device &device);

/* `count` products of one shape; each step counts the elements from one matrix to the next. */
struct Batch {
    int count;
    long long a_step, b_step, c_step;
};

/* The product's `bias` is not read. */
void blas_multiply(Device &device, const Product &product, Batch batch);

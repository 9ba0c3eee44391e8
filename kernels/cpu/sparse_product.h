/* fp32 products that skip the zeros which a ReLU leaves: Product's `sparse` and `wanted`. */
#pragma once

#include "kernels/cpu/simd.h"
#include "kernels/kernels.h"

#define sparse_product ISA_NAME(sparse_product)

/* Returns false, having done nothing, where a dense product is better. Neither the scale nor a
 * stride is 0. */
bool sparse_product(Kernels *kernels, const Product *p);

/* fp32 products of a weight matrix and few tokens: generation steps and small batches. oneDNN's
 * sgemm reaches half to two thirds of the FMA peak on many of these, and is level with this code
 * or ahead of it on the rest. */
#pragma once

#include "kernels/cpu/simd.h"
#include "kernels/kernels.h"

#define thin_product ISA_NAME(thin_product)

/* Returns false, having done nothing, for another shape. Neither the scale nor a stride is 0. */
bool thin_product(Kernels *kernels, const Product *p);

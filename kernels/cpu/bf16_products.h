/* Products of bf16 matrices, through oneDNN. Its primitives are made once, with their sizes left
 * open, which gives its packed gemm. Fixed sizes give brgemm, but every batch has another number of
 * tokens, and with AMX making a primitive takes several times the instructions of running it. */
#pragma once

#include "kernels/cpu/cpu.h"

/* Without `native`, the factors are widened to float first. Failures go to `cpu`. */
Bf16Products *bf16_products_new(Cpu *cpu, bool native);
void bf16_products_free(Bf16Products *products);

/* Sets the floats at p->c to a b, and ignores the scale, bias and `accumulate`. No stride is 0. */
bool bf16_product(Cpu *cpu, const Product *p);
/* Room for a result that still needs finishing, until the next call. NULL after a failure. */
float *bf16_product_room(Cpu *cpu, size_t floats);

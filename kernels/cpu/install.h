/* Filling in the table. Each file of operations has one function that sets its entries. */
#pragma once

#include "kernels/cpu/simd.h"
#include "kernels/kernels.h"

void install_baseline(Kernels *kernels);
void install_avx2(Kernels *kernels);
void install_avx512(Kernels *kernels);

void ISA_NAME(install_activation)(Kernels *kernels);
void ISA_NAME(install_adamw)(Kernels *kernels);
void ISA_NAME(install_attention)(Kernels *kernels);
void ISA_NAME(install_loss)(Kernels *kernels);
void ISA_NAME(install_moves)(Kernels *kernels);
void ISA_NAME(install_norm)(Kernels *kernels);
void ISA_NAME(install_product)(Kernels *kernels);
void ISA_NAME(install_top_k)(Kernels *kernels);

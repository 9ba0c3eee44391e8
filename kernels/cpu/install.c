#include "kernels/cpu/install.h"

void ISA_NAME(install)(Kernels *kernels) {
    ISA_NAME(install_activation)(kernels);
    ISA_NAME(install_adamw)(kernels);
    ISA_NAME(install_attention)(kernels);
    ISA_NAME(install_loss)(kernels);
    ISA_NAME(install_moves)(kernels);
    ISA_NAME(install_norm)(kernels);
    ISA_NAME(install_product)(kernels);
    ISA_NAME(install_top_k)(kernels);
}

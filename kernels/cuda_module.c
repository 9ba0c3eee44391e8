#include <dlfcn.h>
#include <stdio.h>

#include "kernels/kernels.h"

Kernels *kernels_open_cuda(const char *module_path, const KernelsOptions *options,
                           KernelsError *error) {
    void *module = dlopen(module_path, RTLD_NOW | RTLD_LOCAL);
    __typeof__(fthpo_cuda_open) *open_gpu = module ? dlsym(module, "fthpo_cuda_open") : NULL;
    if (open_gpu)
        return open_gpu(KERNELS_LAYOUT, options, error);
    *error = (KernelsError){0};
    snprintf(error->message, sizeof error->message,
             "can't load the CUDA back end: %s. Install cuBLAS if that is what's missing, build "
             "fthpo with the CUDA Toolkit installed, or train on the CPU",
             dlerror());
    return NULL;
}

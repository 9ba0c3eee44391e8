#include <stdio.h>
#include <stdlib.h>

#include "kernels/cuda/device.cuh"
#include "kernels/cuda/entries.cuh"

namespace {

void close_table(Kernels *kernels) {
    device_close(device_of(kernels));
    free(kernels);
}

Kernels *refuse(KernelsError *error, const char *message) {
    *error = {};
    snprintf(error->message, sizeof error->message, "%s", message);
    return nullptr;
}

} // namespace

__attribute__((visibility("default"))) Kernels *
fthpo_cuda_open(size_t layout, const KernelsOptions *options, KernelsError *error) {
    if (layout != KERNELS_LAYOUT)
        return refuse(error, "fthpo-cuda.so is from another version of fthpo. Install fthpo again");
    auto *device = static_cast<Device *>(calloc(1, sizeof(Device)));
    if (!device)
        return refuse(error, "the host is out of memory. Run fewer trials at once");
#define FILL_ENTRY(name) device->name = cuda_##name
    TABLE_ENTRIES(FILL_ENTRY);
    device->close = close_table;
    if (device_open(*device, *options))
        return device;
    *error = device->error;
    close_table(device);
    return nullptr;
}

/* safetensors and PyTorch's files, with every value read. */
#include "tests/fuzz/fuzz.h"
#include "trial-runner/finetune/weights/safetensors_reader.h"
#include "trial-runner/finetune/weights/torch_reader.h"

enum { MAX_VALUES = 4096 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(GArray) tensors = stored_tensors_new();
    float values[MAX_VALUES];
    Error error;
    safetensors_parse(data, size, tensors, &error);
    torch_parse(data, size, tensors, &error);
    for (guint i = 0; i < tensors->len; i++) {
        const StoredTensor *tensor = &g_array_index(tensors, StoredTensor, i);
        size_t count = tensor_shape_size(&tensor->shape);
        if (!tensor->type->widen || count == 0 || count > MAX_VALUES)
            continue;
        stored_tensor_gather(tensor, values);
        if (stored_tensor_is_dense(tensor))
            tensor->type->widen(tensor->data, values, count);
    }
    return 0;
}

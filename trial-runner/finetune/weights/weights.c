#include "trial-runner/finetune/weights/weights.h"

#include <sys/mman.h>
#include <unistd.h>

#include "trial-runner/finetune/hub/model_files.h"
#include "trial-runner/finetune/weights/safetensors_reader.h"
#include "trial-runner/finetune/weights/torch_reader.h"

enum { VALUES_PER_RELEASE = 1 << 20 };

struct Weights {
    GPtrArray *files; /* of GBytes */
    GArray *tensors;  /* of StoredTensor */
    GHashTable *by_name;
};

static bool add_file(Weights *weights, const char *path, Error *error) {
    GBytes *file = model_file_map(path, error);
    if (!file)
        return false;
    g_ptr_array_add(weights->files, file);
    if ((g_str_has_suffix(path, ".safetensors") ? safetensors_parse : torch_parse)(
            g_bytes_get_data(file, NULL), g_bytes_get_size(file), weights->tensors, error))
        return true;
    return error_set(error, ERROR_INPUT,
                     "%s: %s; download the file again, or save the model with save_pretrained",
                     path, error->message);
}

static Weights *open_files(const char *folder, const char *const *names, Error *error) {
    g_autoptr(Weights) weights = g_new(Weights, 1);
    *weights = (Weights){g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
                         stored_tensors_new(), g_hash_table_new(g_str_hash, g_str_equal)};
    for (; *names; names++) {
        g_autofree char *path = g_build_filename(folder, *names, NULL);
        if (!add_file(weights, path, error))
            return NULL;
    }
    for (guint i = 0; i < weights->tensors->len; i++) {
        StoredTensor *tensor = &g_array_index(weights->tensors, StoredTensor, i);
        g_hash_table_insert(weights->by_name, (char *)tensor->shape.name, tensor);
    }
    return g_steal_pointer(&weights);
}

Weights *weights_open(const char *folder, Error *error) {
    const char *name = model_first_file(folder, WEIGHT_FILES);
    if (!name) {
        error_set(error, ERROR_INPUT,
                  "%s has no model.safetensors or pytorch_model.bin; save the model there with "
                  "save_pretrained",
                  folder);
        return NULL;
    }
    g_auto(GStrv) shards = model_weight_shards(folder, name, error);
    return shards ? open_files(folder, (const char *const *)shards, error) : NULL;
}

Weights *weights_open_file(const char *path, Error *error) {
    return open_files("", (const char *[]){path, NULL}, error);
}

void weights_close(Weights *weights) {
    if (!weights)
        return;
    g_hash_table_unref(weights->by_name);
    g_array_unref(weights->tensors);
    g_ptr_array_unref(weights->files);
    g_free(weights);
}

const TensorShape *weights_find(const Weights *weights, const char *name) {
    const StoredTensor *tensor = g_hash_table_lookup(weights->by_name, name);
    return tensor ? &tensor->shape : NULL;
}

/* The pages stay in the kernel's cache, and come back if they are read again. */
static void release_pages(const uint8_t *data, size_t size) {
    size_t lead = (uintptr_t)data % (size_t)getpagesize();
    madvise((void *)(data - lead), lead + size, MADV_DONTNEED);
}

static void read_dense(const StoredTensor *tensor, float *values, size_t count) {
    for (size_t done = 0; done < count; done += VALUES_PER_RELEASE) {
        size_t part = MIN(count - done, VALUES_PER_RELEASE);
        const uint8_t *from = tensor->data + done * tensor->type->size_bytes;
        tensor->type->widen(from, values + done, part);
        release_pages(from, part * tensor->type->size_bytes);
    }
}

bool weights_read(const Weights *weights, const char *name, float *values, size_t count,
                  Error *error) {
    const StoredTensor *tensor = g_hash_table_lookup(weights->by_name, name);
    if (!tensor)
        return error_set(error, ERROR_INPUT, "the weights have no tensor %s", name);
    if (tensor_shape_size(&tensor->shape) != count)
        return error_set(error, ERROR_INPUT,
                         "tensor %s has %zu values, not %zu; do config.json and the weights belong "
                         "together?",
                         name, tensor_shape_size(&tensor->shape), count);
    if (!tensor->type->widen)
        return error_set(error, ERROR_INPUT,
                         "tensor %s holds %s values; use a model that isn't quantised", name,
                         tensor->type->safetensors_name);
    if (stored_tensor_is_dense(tensor))
        read_dense(tensor, values, count);
    else
        stored_tensor_gather(tensor, values);
    return true;
}

#include "trial-runner/finetune/weights/safetensors_reader.h"

#include <math.h>
#include <string.h>

#include "common/json.h"

/* The format's own limit. */
enum { MAX_HEADER_BYTES = 100 * 1000 * 1000 };

/* How many there are; -1 unless `list` is at most `capacity` whole numbers from 0 up. */
static int read_sizes(const Json *list, int64_t *sizes, int capacity) {
    int count = 0;
    JSON_EACH (item, list) {
        double size = cJSON_IsNumber(item) ? item->valuedouble : -1;
        if (count == capacity || size < 0 || size > 0x1p53 || size != trunc(size))
            return -1;
        sizes[count++] = (int64_t)size;
    }
    return cJSON_IsArray(list) ? count : -1;
}

static bool add_tensor(const Json *entry, const uint8_t *data, size_t size, GArray *tensors,
                       Error *error) {
    const char *type = json_string(entry, "dtype", "none");
    StoredTensor tensor = {.shape.name = entry->string, .type = element_type_named(type)};
    int64_t range[2] = {0};
    if (!tensor.type)
        return error_set(error, ERROR_INPUT, "its type is %.20s, which fthpo can't read", type);
    tensor.shape.rank = read_sizes(json_get(entry, "shape"), tensor.shape.shape, TENSOR_MAX_RANK);
    stored_tensor_set_dense(&tensor);
    if (tensor.shape.rank < 0 || read_sizes(json_get(entry, "data_offsets"), range, 2) != 2 ||
        range[0] > range[1] || stored_tensor_extent_bytes(&tensor) != range[1] - range[0])
        return error_set(error, ERROR_INPUT, "its shape and its place in the file don't agree");
    if ((uint64_t)range[1] > size)
        return error_set(error, ERROR_INPUT, "the file ends before the tensor does");
    tensor.data = data + range[0];
    stored_tensors_add(tensors, &tensor);
    return true;
}

bool safetensors_parse(const uint8_t *bytes, size_t size, GArray *tensors, Error *error) {
    uint64_t header_bytes = 0;
    if (size <= sizeof header_bytes || bytes[sizeof header_bytes] != '{')
        return error_set(error, ERROR_INPUT, "not a safetensors file");
    memcpy(&header_bytes, bytes, sizeof header_bytes);
    if (header_bytes > MIN(size - sizeof header_bytes, MAX_HEADER_BYTES))
        return error_set(error, ERROR_INPUT, "the file ends before its header does");
    size_t start = sizeof header_bytes + header_bytes;
    g_autoptr(Json) header =
        json_parse((const char *)bytes + sizeof header_bytes, (gssize)header_bytes, error);
    if (!header)
        return error_prefix(error, "its header");
    JSON_EACH (entry, header)
        if (!g_str_equal(entry->string, "__metadata__") &&
            !add_tensor(entry, bytes + start, size - start, tensors, error))
            return error_prefix(error, "tensor %.200s", entry->string);
    return true;
}

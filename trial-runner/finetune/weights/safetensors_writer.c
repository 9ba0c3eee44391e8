#include "trial-runner/finetune/weights/safetensors_writer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "common/files.h"
#include "common/json.h"

struct SafetensorsWriter {
    char *path;
    int fd;
    size_t expected, written; /* values */
    bool finished;
};

static void describe(GString *header, const TensorShape *tensor, size_t start) {
    g_string_append_c(header, ',');
    json_append_string(header, tensor->name);
    g_string_append(header, ":{\"dtype\":\"F32\",\"shape\":[");
    for (int axis = 0; axis < tensor->rank; axis++)
        g_string_append_printf(header, "%s%" PRId64, axis ? "," : "", tensor->shape[axis]);
    g_string_append_printf(header, "],\"data_offsets\":[%zu,%zu]}", start * sizeof(float),
                           (start + tensor_shape_size(tensor)) * sizeof(float));
}

static bool write_bytes(const SafetensorsWriter *writer, const void *data, size_t size,
                        Error *error) {
    return write_all(writer->fd, data, size) ||
           error_from_errno(error, "can't write %s", writer->path);
}

static bool write_header(SafetensorsWriter *writer, const TensorShape *tensors, size_t count,
                         Error *error) {
    g_autoptr(GString) header = g_string_new("{\"__metadata__\":{\"format\":\"pt\"}");
    for (size_t i = 0; i < count; i++) {
        describe(header, &tensors[i], writer->expected);
        writer->expected += tensor_shape_size(&tensors[i]);
    }
    g_string_append_c(header, '}');
    while (header->len % sizeof(uint64_t))
        g_string_append_c(header, ' ');
    uint64_t length = header->len;
    return write_bytes(writer, &length, sizeof length, error) &&
           write_bytes(writer, header->str, header->len, error);
}

SafetensorsWriter *safetensors_begin(const char *path, const TensorShape *tensors, size_t count,
                                     Error *error) {
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0) {
        error_from_errno(error, "can't create %s", path);
        return NULL;
    }
    g_autoptr(SafetensorsWriter) writer = g_new(SafetensorsWriter, 1);
    *writer = (SafetensorsWriter){.path = g_strdup(path), .fd = fd};
    return write_header(writer, tensors, count, error) ? g_steal_pointer(&writer) : NULL;
}

bool safetensors_append(SafetensorsWriter *writer, const float *values, size_t count,
                        Error *error) {
    if (!write_bytes(writer, values, count * sizeof *values, error))
        return false;
    writer->written += count;
    return true;
}

bool safetensors_finish(SafetensorsWriter *writer, Error *error) {
    if (writer->written != writer->expected)
        return error_set(error, ERROR_SYSTEM, "%s was given %zu values, not %zu", writer->path,
                         writer->written, writer->expected);
    /* A network file system may report a full disk only now. */
    writer->finished = close(writer->fd) == 0;
    writer->fd = -1;
    return writer->finished || error_from_errno(error, "can't write %s", writer->path);
}

void safetensors_writer_free(SafetensorsWriter *writer) {
    if (!writer)
        return;
    if (writer->fd >= 0)
        close(writer->fd);
    if (!writer->finished)
        unlink(writer->path);
    g_free(writer->path);
    g_free(writer);
}

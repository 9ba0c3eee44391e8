#include "trial-runner/finetune/weights/torch_reader.h"

#include <string.h>

#include "trial-runner/finetune/weights/pickle.h"
#include "trial-runner/finetune/weights/zip_members.h"

/* The low 64 bits of the number that opens a file of the unzipped format. */
#define UNZIPPED_MAGIC 0xa86a20f9469cfc6cULL

enum { MAX_NAME_BYTES = 1024 };
/* The arguments of _rebuild_tensor, and the parts of a storage's id. */
enum { VIEW_STORAGE, VIEW_OFFSET, VIEW_SIZES, VIEW_STRIDES };
enum { STORAGE_TYPE = 1, STORAGE_KEY };
/* The pickles of the unzipped format. */
enum { PART_MAGIC, PART_VERSION, PART_SYSTEM, PART_STATE, PART_KEYS, PART_COUNT };

static bool is_call(const PickleValue *value, const char *function) {
    return value->kind == PICKLE_CALL && strncmp(value->text, function, strlen(function)) == 0;
}

/* NULL for anything but a tensor. */
static const PickleValue *view_of(const PickleValue *value) {
    if (is_call(value, "_rebuild_parameter"))
        value = pickle_item(value->arguments, 0);
    return is_call(value, "_rebuild_tensor") ? value->arguments : NULL;
}

static const char *storage_part(const PickleValue *view, size_t part) {
    return pickle_item(pickle_item(view, VIEW_STORAGE)->arguments, part)->text;
}

static char *storage_member(const char *key) {
    return g_strdup_printf("data/%.64s", key);
}

static int64_t size_of(const PickleValue *value) {
    return value->kind == PICKLE_INT ? value->number : -1;
}

static bool read_shape(const PickleValue *view, StoredTensor *tensor) {
    const PickleValue *sizes = pickle_item(view, VIEW_SIZES);
    if (sizes->kind != PICKLE_CONTAINER || pickle_count(sizes) > TENSOR_MAX_RANK)
        return false;
    tensor->shape.rank = (int)pickle_count(sizes);
    for (size_t axis = 0; axis < pickle_count(sizes); axis++) {
        tensor->shape.shape[axis] = size_of(pickle_item(sizes, axis));
        tensor->strides[axis] = size_of(pickle_item(pickle_item(view, VIEW_STRIDES), axis));
    }
    return true;
}

static bool place_in_storage(const PickleValue *view, GBytes *storage, StoredTensor *tensor) {
    size_t size = g_bytes_get_size(storage), start = 0;
    int64_t extent = stored_tensor_extent_bytes(tensor);
    if (__builtin_mul_overflow(size_of(pickle_item(view, VIEW_OFFSET)), tensor->type->size_bytes,
                               &start) ||
        start > size || (uint64_t)extent > size - start)
        return false;
    tensor->data = extent ? (const uint8_t *)g_bytes_get_data(storage, NULL) + start : NULL;
    return true;
}

static bool add_tensor(const char *name, const PickleValue *view, GHashTable *members,
                       GArray *tensors, Error *error) {
    const char *type = storage_part(view, STORAGE_TYPE);
    g_autofree char *member = storage_member(storage_part(view, STORAGE_KEY));
    GBytes *storage = g_hash_table_lookup(members, member);
    StoredTensor tensor = {.shape.name = name, .type = element_type_named(type)};
    if (!tensor.type)
        return error_set(error, ERROR_INPUT, "its type is %.40s, which fthpo can't read", type);
    if (strnlen(name, MAX_NAME_BYTES) == MAX_NAME_BYTES)
        return error_set(error, ERROR_INPUT, "its name is over %d bytes long", MAX_NAME_BYTES);
    if (!storage || !read_shape(view, &tensor) || !place_in_storage(view, storage, &tensor))
        return error_set(error, ERROR_INPUT, "its values aren't all in the file");
    stored_tensors_add(tensors, &tensor);
    return true;
}

static bool add_tensors(const PickleValue *state, GHashTable *members, GArray *tensors,
                        Error *error) {
    guint before = tensors->len;
    for (size_t i = 0; i < pickle_count(state); i += 2) {
        const char *name = pickle_item(state, i)->text;
        const PickleValue *view = view_of(pickle_item(state, i + 1));
        if (view && !add_tensor(name, view, members, tensors, error))
            return error_prefix(error, "tensor %.200s", name);
    }
    return tensors->len > before ||
           error_set(error, ERROR_INPUT, "it holds something other than a model's state dict");
}

static bool parse_zipped(const uint8_t *bytes, size_t size, GArray *tensors, Error *error) {
    g_autoptr(GHashTable) members = zip_members(bytes, size, error);
    if (!members)
        return false;
    g_autoptr(GBytes) big = g_bytes_new_static("big", strlen("big"));
    GBytes *pickle = g_hash_table_lookup(members, "data.pkl");
    GBytes *order = g_hash_table_lookup(members, "byteorder");
    if (!pickle)
        return error_set(error, ERROR_INPUT, "a zip archive, but not PyTorch's");
    if (order && g_bytes_equal(order, big))
        return error_set(error, ERROR_INPUT, "it was saved on a big-endian machine");
    g_autoptr(Unpickler) unpickler =
        unpickler_new(g_bytes_get_data(pickle, NULL), g_bytes_get_size(pickle));
    const PickleValue *state = unpickler_read(unpickler, error);
    return state && add_tensors(state, members, tensors, error);
}

static GHashTable *storage_types(const PickleValue *state) {
    GHashTable *types = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 1; i < pickle_count(state); i += 2) {
        const PickleValue *view = view_of(pickle_item(state, i));
        g_hash_table_insert(types, storage_member(storage_part(view, STORAGE_KEY)),
                            (void *)element_type_named(storage_part(view, STORAGE_TYPE)));
    }
    return types;
}

/* Each storage is a count and that many elements. It stops at the first that it can't measure, and
 * the tensors that are then left without values report it. */
static GHashTable *unzipped_storages(const PickleValue *state, const PickleValue *keys,
                                     const uint8_t *at, const uint8_t *end) {
    GHashTable *members = zip_members_new();
    g_autoptr(GHashTable) types = storage_types(state);
    uint64_t count = 0;
    for (size_t i = 0; i < pickle_count(keys) && (size_t)(end - at) >= sizeof count; i++) {
        g_autofree char *member = storage_member(pickle_item(keys, i)->text);
        const ElementType *type = g_hash_table_lookup(types, member);
        memcpy(&count, at, sizeof count);
        at += sizeof count;
        if (!type || count > (size_t)(end - at) / type->size_bytes)
            break;
        g_hash_table_insert(members, g_steal_pointer(&member),
                            g_bytes_new_static(at, count * type->size_bytes));
        at += count * type->size_bytes;
    }
    return members;
}

static bool parse_unzipped(const uint8_t *bytes, size_t size, GArray *tensors, Error *error) {
    g_autoptr(Unpickler) unpickler = unpickler_new(bytes, size);
    const PickleValue *parts[PART_COUNT] = {unpickler_read(unpickler, error)};
    if (!parts[PART_MAGIC] || (uint64_t)parts[PART_MAGIC]->number != UNZIPPED_MAGIC)
        return error_set(error, ERROR_INPUT, "not a file that PyTorch saved");
    for (int part = PART_VERSION; part < PART_COUNT; part++) {
        parts[part] = unpickler_read(unpickler, error);
        if (!parts[part])
            return false;
    }
    g_autoptr(GHashTable) members = unzipped_storages(
        parts[PART_STATE], parts[PART_KEYS], bytes + unpickler_offset(unpickler), bytes + size);
    return add_tensors(parts[PART_STATE], members, tensors, error);
}

bool torch_parse(const uint8_t *bytes, size_t size, GArray *tensors, Error *error) {
    bool zipped = size >= 2 && memcmp(bytes, "PK", 2) == 0;
    return (zipped ? parse_zipped : parse_unzipped)(bytes, size, tensors, error);
}

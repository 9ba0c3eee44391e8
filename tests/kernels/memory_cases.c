#include <string.h>

#include "kernels/bf16.h"
#include "tests/kernels/rig.h"

typedef struct {
    Case about;
    int count;
} MemoryCase;

static const MemoryCase CASES[] = {
    {{"a few elements", TINY}, 9},
    {{"an odd count", TINY}, 531},
    {{"many elements", MEDIUM}, 40001},
    {{"millions of elements", LARGE}, 5000003},
};

static void check_allocation(Kernels *k, size_t bytes) {
    ck_assert_ptr_null(k->allocate(k, (size_t)1 << 63));
    ck_assert_uint_gt(k->available_bytes(k), bytes);
    ck_assert_uint_lt(k->available_bytes(k), (size_t)1 << 50);
    g_autofree char *zeros = g_malloc0(bytes), *read = g_malloc(bytes);
    for (int round = 0; round < 2; round++) {
        void *memory = k->allocate(k, bytes);
        ck_assert(memory && (uintptr_t)memory % 256 == 0);
        ck_assert(k->download(k, read, memory, bytes) && memcmp(read, zeros, bytes) == 0);
        k->upload(k, memory, memset(read, 1, bytes), bytes);
        k->release(k, memory);
    }
    k->release(k, NULL);
    ck_assert(k->synchronize(k));
}

static void check_conversion(Rig *rig, int count) {
    const double special[][2] = {
        {1 + 0x1p-8, 1}, {1 + 0x3p-8, 1 + 0x1p-6}, {NAN, NAN}, {-INFINITY, -INFINITY}};
    Tensor *from = tensor(rig, "from", FLOATS, 1, count),
           *to = tensor(rig, "to", ACTIVATIONS, 1, count);
    for (size_t i = 0; i < G_N_ELEMENTS(special); i++)
        from->values[i] = special[i][0];
    upload(rig, from);
    rig->kernels->convert(rig->kernels, to->device, from->device, count);
    for (int i = 0; i < count; i++)
        to->values[i] =
            rig->bf16 ? bf16_to_float(bf16_from_float(from->values[i])) : from->values[i];
    for (size_t i = 0; rig->bf16 && i < G_N_ELEMENTS(special); i++)
        to->values[i] = special[i][1];
}

static void check(Rig *rig, const void *description) {
    int count = ((const MemoryCase *)description)->count;
    Kernels *k = rig->kernels;
    check_allocation(k, count);
    check_conversion(rig, count);
    Tensor *zeroed = tensor(rig, "zeroed", FLOATS, 1, count);
    k->zero(k, zeroed->device, count * sizeof(float));
    clear(zeroed);
    verify(rig);
}

const CaseList MEMORY_CASES = CASE_LIST(check, CASES);

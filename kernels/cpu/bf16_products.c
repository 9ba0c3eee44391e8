#include "kernels/cpu/bf16_products.h"

#include <dnnl.h>
#include <dnnl_debug.h>
#include <stdlib.h>

#include "kernels/bf16.h"

typedef enum { PLAIN, TRANSPOSE_A, TRANSPOSE_B, FORM_COUNT } Form;
enum { A, B, C, OPERAND_COUNT };

typedef struct {
    float *data;
    size_t floats;
} Room;

struct Bf16Products {
    bool native;
    dnnl_engine_t engine;
    dnnl_stream_t stream;
    dnnl_primitive_t primitives[FORM_COUNT];
    Room rooms[OPERAND_COUNT];
};

typedef struct {
    const void *data;
    dnnl_dim_t rows, columns, stride;
    bool transposed;
} Operand;

/* Version 2 of the API has descriptors by value, and version 3 has handles. */
#if DNNL_VERSION_MAJOR < 3
#define DESCRIBE dnnl_memory_desc_init_by_strides
#define DESCRIPTOR(descriptor) (&(descriptor))
#define FORGET(descriptor) (void)(descriptor)

static dnnl_status_t plan_product(dnnl_primitive_desc_t *plan, dnnl_engine_t engine,
                                  dnnl_memory_desc_t shapes[OPERAND_COUNT]) {
    dnnl_matmul_desc_t product;
    dnnl_status_t status =
        dnnl_matmul_desc_init(&product, &shapes[A], &shapes[B], NULL, &shapes[C]);
    return status ? status : dnnl_primitive_desc_create(plan, &product, NULL, engine, NULL);
}
#else
#define DESCRIBE dnnl_memory_desc_create_with_strides
#define DESCRIPTOR(descriptor) (descriptor)
#define FORGET dnnl_memory_desc_destroy

static dnnl_status_t plan_product(dnnl_primitive_desc_t *plan, dnnl_engine_t engine,
                                  dnnl_memory_desc_t shapes[OPERAND_COUNT]) {
    return dnnl_matmul_primitive_desc_create(plan, engine, shapes[A], shapes[B], NULL, shapes[C],
                                             NULL);
}
#endif

static bool check(Cpu *cpu, dnnl_status_t status) {
    return status == dnnl_success ||
           cpu_fail(cpu, status == dnnl_out_of_memory,
                    "oneDNN failed at a bf16 product (%s); set bf16: false",
                    dnnl_status2str(status));
}

static dnnl_status_t describe(const Bf16Products *products, int role, Operand operand,
                              dnnl_memory_desc_t *shape) {
    dnnl_dims_t sizes = {operand.rows, operand.columns}, steps = {1, 1};
    steps[operand.transposed] = operand.stride;
    return DESCRIBE(shape, 2, sizes, products->native && role != C ? dnnl_bf16 : dnnl_f32, steps);
}

static dnnl_status_t make_primitive(Bf16Products *products, Form form) {
    const dnnl_dim_t open = DNNL_RUNTIME_DIM_VAL;
    bool transposed[OPERAND_COUNT] = {form == TRANSPOSE_A, form == TRANSPOSE_B, false};
    dnnl_memory_desc_t shapes[OPERAND_COUNT] = {0};
    dnnl_primitive_desc_t plan = NULL;
    dnnl_status_t status = dnnl_success;
    for (int role = 0; !status && role < OPERAND_COUNT; role++)
        status = describe(products, role, (Operand){NULL, open, open, open, transposed[role]},
                          &shapes[role]);
    status = status ? status : plan_product(&plan, products->engine, shapes);
    status = status ? status : dnnl_primitive_create(&products->primitives[form], plan);
    dnnl_primitive_desc_destroy(plan);
    for (int role = 0; role < OPERAND_COUNT; role++)
        FORGET(shapes[role]);
    return status;
}

Bf16Products *bf16_products_new(Cpu *cpu, bool native) {
    Bf16Products *products = calloc(1, sizeof *products);
    if (!products) {
        check(cpu, dnnl_out_of_memory);
        return NULL;
    }
    products->native = native;
    bool ok = check(cpu, dnnl_engine_create(&products->engine, dnnl_cpu, 0)) &&
              check(cpu, dnnl_stream_create(&products->stream, products->engine,
                                            dnnl_stream_default_flags));
    for (Form form = 0; ok && form < FORM_COUNT; form++)
        ok = check(cpu, make_primitive(products, form));
    return products;
}

void bf16_products_free(Bf16Products *products) {
    if (!products)
        return;
    for (Form form = 0; form < FORM_COUNT; form++)
        dnnl_primitive_destroy(products->primitives[form]);
    for (int role = 0; role < OPERAND_COUNT; role++)
        free(products->rooms[role].data);
    dnnl_stream_destroy(products->stream);
    dnnl_engine_destroy(products->engine);
    free(products);
}

static float *room_for(Cpu *cpu, int role, size_t floats) {
    Room *room = &cpu->bf16_products->rooms[role];
    if (floats > room->floats) {
        free(room->data);
        room->floats = (floats + floats / 4 + 15) / 16 * 16;
        room->data = aligned_alloc(64, room->floats * sizeof(float));
    }
    if (!room->data)
        check(cpu, dnnl_out_of_memory);
    return room->data;
}

float *bf16_product_room(Cpu *cpu, size_t floats) {
    return room_for(cpu, C, floats);
}

static bool widen(Cpu *cpu, int role, Operand *operand) {
    size_t lines = operand->transposed ? operand->columns : operand->rows;
    size_t length = operand->transposed ? operand->rows : operand->columns;
    const uint16_t *narrow = operand->data;
    float *wide = room_for(cpu, role, lines * operand->stride);
    for (size_t line = 0; wide && line < lines; line++)
        for (size_t i = line * operand->stride; i < line * operand->stride + length; i++)
            wide[i] = bf16_to_float(narrow[i]);
    operand->data = wide;
    return wide != NULL;
}

static dnnl_status_t wrap(Bf16Products *products, int role, Operand operand,
                          dnnl_memory_t *memory) {
    dnnl_memory_desc_t shape;
    dnnl_status_t status = describe(products, role, operand, &shape);
    if (status)
        return status;
    status = dnnl_memory_create(memory, DESCRIPTOR(shape), products->engine, (void *)operand.data);
    FORGET(shape);
    return status;
}

static dnnl_status_t execute(Bf16Products *products, Form form, const Operand *operands) {
    dnnl_exec_arg_t arguments[] = {{DNNL_ARG_SRC}, {DNNL_ARG_WEIGHTS}, {DNNL_ARG_DST}};
    dnnl_status_t status = dnnl_success;
    for (int role = 0; !status && role < OPERAND_COUNT; role++)
        status = wrap(products, role, operands[role], &arguments[role].memory);
    status = status ? status
                    : dnnl_primitive_execute(products->primitives[form], products->stream,
                                             OPERAND_COUNT, arguments);
    status = status ? status : dnnl_stream_wait(products->stream);
    for (int role = 0; role < OPERAND_COUNT; role++)
        dnnl_memory_destroy(arguments[role].memory);
    return status;
}

bool bf16_product(Cpu *cpu, const Product *p) {
    Operand operands[] = {{p->a, p->m, p->k, p->a_stride, p->transpose_a},
                          {p->b, p->k, p->n, p->b_stride, p->transpose_b},
                          {p->c, p->m, p->n, p->c_stride, false}};
    if (!cpu->bf16_products->native &&
        !(widen(cpu, A, &operands[A]) && widen(cpu, B, &operands[B])))
        return false;
    Form form = p->transpose_a ? TRANSPOSE_A : p->transpose_b ? TRANSPOSE_B : PLAIN;
    return check(cpu, execute(cpu->bf16_products, form, operands));
}

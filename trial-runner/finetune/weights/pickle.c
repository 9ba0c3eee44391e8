#include "trial-runner/finetune/weights/pickle.h"

#include <string.h>

/* A model's pickle has some tens of values for each tensor. */
enum { MAX_VALUES = 2 * 1000 * 1000, TO_MARK = -1 };

struct Unpickler {
    const uint8_t *bytes;
    size_t size, offset;
    GPtrArray *values, *stack;
    GArray *marks; /* of guint, the stack's heights */
    GHashTable *memo;
    GStringChunk *texts;
};

typedef struct {
    bool (*run)(Unpickler *u, int64_t operand);
    int operand_bytes; /* read from the pickle; with none, the operand is `constant` */
    int constant;
} Opcode;

static const uint8_t *take(Unpickler *u, uint64_t count) {
    if (count > u->size - u->offset)
        return NULL;
    u->offset += count;
    return u->bytes + u->offset - count;
}

static bool take_number(Unpickler *u, size_t count, int64_t *number) {
    const uint8_t *bytes = take(u, count);
    *number = 0;
    return bytes && memcpy(number, bytes, MIN(count, sizeof *number));
}

static PickleValue *push(Unpickler *u, PickleKind kind) {
    PickleValue *value = g_new(PickleValue, 1);
    *value = (PickleValue){.kind = kind, .text = ""};
    g_ptr_array_add(u->values, value);
    g_ptr_array_add(u->stack, value);
    return value;
}

static PickleValue *pop(Unpickler *u) {
    return u->stack->len ? g_ptr_array_steal_index(u->stack, u->stack->len - 1) : NULL;
}

static bool skip(G_GNUC_UNUSED Unpickler *u, G_GNUC_UNUSED int64_t operand) {
    return true;
}

static bool drop(Unpickler *u, G_GNUC_UNUSED int64_t operand) {
    return pop(u);
}

static bool push_empty(Unpickler *u, int64_t kind) {
    return push(u, (PickleKind)kind);
}

static bool push_float(Unpickler *u, G_GNUC_UNUSED int64_t bits) {
    return push(u, PICKLE_OTHER);
}

static bool push_int(Unpickler *u, int64_t number) {
    push(u, PICKLE_INT)->number = number;
    return true;
}

static bool push_int32(Unpickler *u, int64_t bits) {
    return push_int(u, (int32_t)bits);
}

/* Keeps the low 64 bits, with the sign of a shorter number. */
static bool push_long(Unpickler *u, int64_t count) {
    int64_t number = 0;
    if (!take_number(u, (size_t)count, &number))
        return false;
    bool negative = count > 0 && count < 8 && number >> (8 * count - 1);
    return push_int(u, negative ? number - ((int64_t)1 << 8 * count) : number);
}

static bool push_text(Unpickler *u, int64_t length) {
    const char *text = (const char *)take(u, (uint64_t)length);
    if (text)
        push(u, PICKLE_TEXT)->text = g_string_chunk_insert_len(u->texts, text, length);
    return text;
}

static bool push_line(Unpickler *u) {
    const uint8_t *start = u->bytes + u->offset, *end = memchr(start, '\n', u->size - u->offset);
    return end && push_text(u, end - start) && take(u, 1);
}

static bool push_global(Unpickler *u, int64_t names_follow) {
    if (names_follow && !(push_line(u) && push_line(u))) // NOLINT(misc-redundant-expression)
        return false;
    const PickleValue *name = pop(u), *module = pop(u);
    if (module)
        push(u, PICKLE_GLOBAL)->text = name->text;
    return module;
}

static bool push_call(Unpickler *u, G_GNUC_UNUSED int64_t operand) {
    const PickleValue *arguments = pop(u), *function = pop(u);
    if (function)
        *push(u, PICKLE_CALL) =
            (PickleValue){.kind = PICKLE_CALL, .text = function->text, .arguments = arguments};
    return function;
}

static bool push_persistent(Unpickler *u, G_GNUC_UNUSED int64_t operand) {
    const PickleValue *id = pop(u);
    push(u, PICKLE_PERSISTENT)->arguments = id;
    return id;
}

static bool mark(Unpickler *u, G_GNUC_UNUSED int64_t operand) {
    return g_array_append_val(u->marks, u->stack->len);
}

/* Where the top `count` values start; negative where the stack hasn't that many. */
static int64_t group_start(Unpickler *u, int64_t count) {
    if (count != TO_MARK)
        return u->stack->len - count;
    if (u->marks->len == 0)
        return -1;
    guint start = g_array_index(u->marks, guint, u->marks->len - 1);
    g_array_set_size(u->marks, u->marks->len - 1);
    return start <= u->stack->len ? (int64_t)start : -1;
}

static void move_group(Unpickler *u, guint start, PickleValue *container) {
    if (!container->items)
        container->items = g_ptr_array_new();
    for (guint i = start; i < u->stack->len; i++)
        g_ptr_array_add(container->items, u->stack->pdata[i]);
    g_ptr_array_set_size(u->stack, (int)start);
}

static bool extend(Unpickler *u, int64_t count) {
    int64_t start = group_start(u, count);
    if (start > 0)
        move_group(u, (guint)start, u->stack->pdata[start - 1]);
    return start > 0;
}

static bool push_tuple(Unpickler *u, int64_t count) {
    int64_t start = group_start(u, count);
    if (start < 0)
        return false;
    push(u, PICKLE_CONTAINER);
    PickleValue *tuple = pop(u);
    move_group(u, (guint)start, tuple);
    g_ptr_array_add(u->stack, tuple);
    return true;
}

/* A negative key takes the next free one. */
static bool remember(Unpickler *u, int64_t key) {
    if (u->stack->len)
        g_hash_table_insert(u->memo, GUINT_TO_POINTER(key < 0 ? g_hash_table_size(u->memo) : key),
                            u->stack->pdata[u->stack->len - 1]);
    return u->stack->len;
}

static bool recall(Unpickler *u, int64_t key) {
    PickleValue *value = g_hash_table_lookup(u->memo, GUINT_TO_POINTER(key));
    if (value)
        g_ptr_array_add(u->stack, value);
    return value;
}

/* What torch.save writes with protocols 2 to 5; Python's pickletools describes each. */
static const Opcode OPCODES[256] = {
    [0x80] = {skip, 1},                        /* PROTO */
    [0x95] = {skip, 8},                        /* FRAME */
    ['b'] = {drop},                            /* BUILD */
    ['('] = {mark},                            /* MARK */
    ['N'] = {push_empty, 0, PICKLE_OTHER},     /* NONE */
    ['}'] = {push_empty, 0, PICKLE_CONTAINER}, /* EMPTY_DICT */
    [']'] = {push_empty, 0, PICKLE_CONTAINER}, /* EMPTY_LIST */
    [')'] = {push_empty, 0, PICKLE_CONTAINER}, /* EMPTY_TUPLE */
    [0x88] = {push_int, 0, 1},                 /* NEWTRUE */
    [0x89] = {push_int, 0, 0},                 /* NEWFALSE */
    ['K'] = {push_int, 1},                     /* BININT1 */
    ['M'] = {push_int, 2},                     /* BININT2 */
    ['J'] = {push_int32, 4},                   /* BININT */
    [0x8a] = {push_long, 1},                   /* LONG1 */
    ['G'] = {push_float, 8},                   /* BINFLOAT */
    ['X'] = {push_text, 4},                    /* BINUNICODE */
    [0x8c] = {push_text, 1},                   /* SHORT_BINUNICODE */
    ['T'] = {push_text, 4},                    /* BINSTRING */
    ['U'] = {push_text, 1},                    /* SHORT_BINSTRING */
    ['c'] = {push_global, 0, true},            /* GLOBAL */
    [0x93] = {push_global, 0, false},          /* STACK_GLOBAL */
    ['R'] = {push_call},                       /* REDUCE */
    [0x81] = {push_call},                      /* NEWOBJ */
    ['Q'] = {push_persistent},                 /* BINPERSID */
    ['t'] = {push_tuple, 0, TO_MARK},          /* TUPLE */
    [0x85] = {push_tuple, 0, 1},               /* TUPLE1 */
    [0x86] = {push_tuple, 0, 2},               /* TUPLE2 */
    [0x87] = {push_tuple, 0, 3},               /* TUPLE3 */
    ['a'] = {extend, 0, 1},                    /* APPEND */
    ['e'] = {extend, 0, TO_MARK},              /* APPENDS */
    ['s'] = {extend, 0, 2},                    /* SETITEM */
    ['u'] = {extend, 0, TO_MARK},              /* SETITEMS */
    ['q'] = {remember, 1},                     /* BINPUT */
    ['r'] = {remember, 4},                     /* LONG_BINPUT */
    [0x94] = {remember, 0, -1},                /* MEMOIZE */
    ['h'] = {recall, 1},                       /* BINGET */
    ['j'] = {recall, 4},                       /* LONG_BINGET */
};

static bool step(Unpickler *u, const Opcode *opcode) {
    int64_t operand = opcode->constant;
    return opcode->run && u->values->len < MAX_VALUES &&
           (!opcode->operand_bytes || take_number(u, (size_t)opcode->operand_bytes, &operand)) &&
           opcode->run(u, operand);
}

const PickleValue *unpickler_read(Unpickler *unpickler, Error *error) {
    g_hash_table_remove_all(unpickler->memo);
    const uint8_t *code = take(unpickler, 1);
    while (code && *code != '.')
        code = step(unpickler, &OPCODES[*code]) ? take(unpickler, 1) : NULL;
    const PickleValue *result = code ? pop(unpickler) : NULL;
    if (!result)
        error_set(error, ERROR_INPUT, "its pickle can't be read past byte %zu", unpickler->offset);
    return result;
}

size_t unpickler_offset(const Unpickler *unpickler) {
    return unpickler->offset;
}

static void free_value(void *value) {
    g_clear_pointer(&((PickleValue *)value)->items, g_ptr_array_unref);
    g_free(value);
}

Unpickler *unpickler_new(const uint8_t *bytes, size_t size) {
    Unpickler *unpickler = g_new(Unpickler, 1);
    *unpickler = (Unpickler){.bytes = bytes,
                             .size = size,
                             .values = g_ptr_array_new_with_free_func(free_value),
                             .stack = g_ptr_array_new(),
                             .marks = g_array_new(false, false, sizeof(guint)),
                             .memo = g_hash_table_new(NULL, NULL),
                             .texts = g_string_chunk_new(4096)};
    return unpickler;
}

void unpickler_free(Unpickler *unpickler) {
    g_ptr_array_unref(unpickler->values);
    g_ptr_array_unref(unpickler->stack);
    g_array_unref(unpickler->marks);
    g_hash_table_unref(unpickler->memo);
    g_string_chunk_free(unpickler->texts);
    g_free(unpickler);
}

size_t pickle_count(const PickleValue *value) {
    return value && value->items ? value->items->len : 0;
}

const PickleValue *pickle_item(const PickleValue *value, size_t index) {
    static const PickleValue missing = {.kind = PICKLE_OTHER, .text = ""};
    return index < pickle_count(value) ? value->items->pdata[index] : &missing;
}

/* Reads a Python pickle as inert data. Nothing is imported and nothing is called: a call becomes a
 * value that records what would have been called, and with what. Values may form cycles. */
#pragma once

#include <stdint.h>

#include "common/error.h"

typedef enum {
    PICKLE_OTHER, /* None, a float, or whatever is asked for and isn't there */
    PICKLE_INT,
    PICKLE_TEXT,
    PICKLE_GLOBAL,     /* `text` is its name, without the module */
    PICKLE_CONTAINER,  /* a tuple, a list, or a dict's keys and values in turn */
    PICKLE_CALL,       /* `text` names the function; items are those set on its result */
    PICKLE_PERSISTENT, /* `arguments` is its id */
} PickleKind;

typedef struct PickleValue {
    PickleKind kind;
    int64_t number;
    const char *text; /* never NULL */
    const struct PickleValue *arguments;
    GPtrArray *items;
} PickleValue;

/* Owns every value read through it. */
typedef struct Unpickler Unpickler;

Unpickler *unpickler_new(const uint8_t *bytes, size_t size);
void unpickler_free(Unpickler *unpickler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Unpickler, unpickler_free)

/* The next of the pickles that follow each other in the bytes. */
const PickleValue *unpickler_read(Unpickler *unpickler, Error *error);
size_t unpickler_offset(const Unpickler *unpickler);

/* Both accept NULL. An item that isn't there is a PICKLE_OTHER, so look-ups can be chained. */
size_t pickle_count(const PickleValue *value);
const PickleValue *pickle_item(const PickleValue *value, size_t index);

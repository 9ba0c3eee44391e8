/* Mappings read through a table of their keys, which also gives their JSON Schema. */
#pragma once

#include "common/json.h"

typedef enum {
    KEY_TEXT,     /* const char * */
    KEY_FLAG,     /* bool */
    KEY_WHOLE,    /* int64_t, from `least` to `most` */
    KEY_NUMBER,   /* double, from `least` to `most` */
    KEY_DURATION, /* double, in seconds */
    KEY_WORD,     /* an enum: the index in `words` */
    KEY_BLOCK,    /* a mapping whose `keys` store into the same struct */
    KEY_OTHER,    /* the caller checks it; `schema` describes it */
} KeyType;

typedef struct Key Key;
struct Key {
    const char *name; /* NULL ends a table */
    KeyType type;
    size_t place; /* KEY_AT(...), or 0 where the value is only checked */
    const char *help;
    double least, most;
    const char *const *words;
    const Key *keys;
    const char *schema; /* for a block, the schema of its short form */
};

#define KEY_AT(type, member) (offsetof(type, member) + 1)

/* `path` is the mapping's dotted key, or "". A null value counts as left out, and is removed. */
bool keys_read(const Key *keys, Json *mapping, const char *path, void *target, Error *error);
Json *keys_schema(const Key *keys);
/* Refuses the first key that isn't among `names`, which NULL ends, and names the nearest. */
bool keys_known(const Json *mapping, const char *path, const char *const *names, Error *error);
/* The caller frees it. */
char *keys_path(const char *path, const char *name);

/* One run of a command: what was typed, and what the command works with. */
#pragma once

#include "cli/api.h"
#include "cli/commands.h"
#include "cli/screen.h"

struct Invocation {
    const Command *command;
    GPtrArray *operands; /* of const char *, like the lists below */
    GHashTable *options; /* name -> the values given, in order */
    char **program;      /* the words after --, or NULL */
    Api *api;
    Screen *out;
    Screen *err;
    int exit_status; /* where the error's kind doesn't settle it */
};

Invocation *invocation_new(void);
void invocation_free(Invocation *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Invocation, invocation_free)

/* `words` start at the command's name, end in NULL, and must outlive the call. */
bool invocation_parse(Invocation *call, char **words, Error *error);

/* NULL past the last. */
const char *operand(const Invocation *call, guint index);
/* The last value given; "" for a switch; NULL where the option is absent. */
const char *option(const Invocation *call, const char *name);
/* Every value given, or NULL. */
const GPtrArray *option_values(const Invocation *call, const char *name);
/* A whole number above 0. Leaves `count` alone where the option is absent. */
bool option_count(const Invocation *call, const char *name, int64_t *count, Error *error);

/* Prints `value` and returns true if --json was given. */
bool print_if_json(const Invocation *call, const Json *value);

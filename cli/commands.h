/* The one table of commands and options. The parser, the help, the completions and the man page
 * are all made from it. */
#pragma once

#include "common/error.h"

#define COMMAND_SEARCH_EXAMPLE                                                                     \
    "--space 'lr=loguniform(1e-6,1e-4)' --objective eval_loss -- python train.py"

typedef struct Invocation Invocation;

typedef struct {
    const char *name;
    const char *value; /* "FILE", or choices such as "csv|json"; NULL for a switch */
    const char *help;
    char letter;
} Option;

typedef struct {
    const char *group; /* the heading that this command starts in the help, or NULL */
    const char *name;
    const char *operands; /* such as "[SEARCH] TRIAL"; "..." allows more of the last */
    const char *options;  /* their names, between spaces */
    bool takes_program;   /* after -- */
    const char *summary;
    const char *details;
    const char *examples; /* one a line */
    bool (*run)(Invocation *call, Error *error);
} Command;

/* Ends in a command with no name. */
extern const Command commands[];

const Command *command_named(const char *name, Error *error);
/* Ends in NULL; the caller frees the list. */
const Option **command_options(const Command *command);
char *command_usage(const Command *command);
/* Such as "-o, --output FILE". */
char *option_usage(const Option *option);
/* The choices in "csv|json"; NULL for any other kind of value. */
char **choices_in(const char *value);

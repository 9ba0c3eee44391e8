/* Follows a shell script's quoting, to tell where its commands are, and how text can be put in at
 * a given place. */
#pragma once

#include "common/json.h"

typedef enum {
    SHELL_BARE,
    SHELL_SINGLE_QUOTED,
    SHELL_EXPANDED, /* in double quotes, or in a here-document that expands variables */
    SHELL_LITERAL,  /* in arithmetic, or in a here-document with a quoted delimiter */
    SHELL_COMMENT,
} ShellContext;

/* What stands between two of `;`, `&`, `|` and a line's end, outside any parentheses. */
typedef struct {
    size_t start, end; /* more arguments would go at `end` */
    bool piped;        /* it reads the output of the one before */
    bool closed;       /* it takes no arguments, as `done` and a subshell don't */
} ShellCommand;

typedef struct {
    guint8 *contexts; /* a ShellContext for each byte */
    GArray *commands; /* of ShellCommand */
    bool unclosed;    /* a quote is open at the end */
} ShellScan;

ShellScan shell_scan(const char *script);
void shell_scan_clear(ShellScan *scan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ShellScan, shell_scan_clear)

/* Of a command that is a string or a list of words, the text that a shell reads as code, or NULL.
 * In a list, the shell may follow a launcher such as `env` or `conda run`. */
Json *shell_script_in(const Json *command);

/* Follows a shell script's quoting, to tell how text can be put in at a given place. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    SHELL_BARE,
    SHELL_SINGLE_QUOTED,
    SHELL_EXPANDED, /* in double quotes, or in a here-document that expands variables */
    SHELL_LITERAL,  /* in arithmetic, or in a here-document with a quoted delimiter */
    SHELL_COMMENT,
} ShellContext;

typedef struct {
    guint8 *contexts; /* a ShellContext for each byte */
    /* Where more arguments for the last command would go; -1 where it takes none, as after `done`.
     */
    gssize arguments_at;
    bool unclosed; /* a quote is open at the end */
} ShellScan;

ShellScan shell_scan(const char *script);
void shell_scan_clear(ShellScan *scan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ShellScan, shell_scan_clear)

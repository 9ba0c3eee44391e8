/* Errors as values. A function that can fail returns false or NULL and fills the caller's Error
 * with the cause and what to do about it; each layer above prefixes the place. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    ERROR_NONE,
    ERROR_INPUT,       /* the user's spec, data or usage is wrong: exit 2, HTTP 400 */
    ERROR_NOT_FOUND,   /* HTTP 404 */
    ERROR_CONFLICT,    /* not in this state: HTTP 409 */
    ERROR_UNAVAILABLE, /* may work later: no network, no daemon, a full disk; HTTP 503 */
    ERROR_MEMORY,
    ERROR_SYSTEM,
} ErrorKind;

typedef struct {
    ErrorKind kind;
    char field[128]; /* the spec key or request field at fault, or empty */
    char message[2048];
} Error;

/* All of these return false, so that a failing function can end with `return error_set(...)`. */
bool error_set(Error *error, ErrorKind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);
bool error_in_field(Error *error, const char *field, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Appends ": " and errno's text. */
bool error_from_errno(Error *error, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Frees `cause`. */
bool error_from_glib(Error *error, ErrorKind kind, GError *cause);
/* Puts the text and ": " before the message. */
bool error_prefix(Error *error, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Puts the text after the message. */
bool error_append(Error *error, const char *format, ...) G_GNUC_PRINTF(2, 3);

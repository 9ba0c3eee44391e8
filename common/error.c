#include "common/error.h"

#include <errno.h>
#include <stdarg.h>

static void store(Error *error, ErrorKind kind, const char *message) {
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    const char *end = NULL;
    error->kind = kind;
    g_strlcpy(error->message, valid, sizeof error->message);
    /* The cut may have split a character. */
    g_utf8_validate(error->message, -1, &end);
    error->message[end - error->message] = '\0';
}

#define FORMATTED(name, format)                                                                    \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    g_autofree char *name = g_strdup_vprintf(format, arguments); /* NOLINT(*-parentheses) */       \
    va_end(arguments)

bool error_set(Error *error, ErrorKind kind, const char *format, ...) {
    FORMATTED(message, format);
    error->field[0] = '\0';
    store(error, kind, message);
    return false;
}

bool error_in_field(Error *error, const char *field, const char *format, ...) {
    FORMATTED(message, format);
    g_autofree char *name = g_strdup(field);
    g_strlcpy(error->field, name, sizeof error->field);
    store(error, ERROR_INPUT, message);
    return false;
}

bool error_from_errno(Error *error, const char *format, ...) {
    int code = errno;
    FORMATTED(message, format);
    ErrorKind kind = code == ENOSPC || code == EDQUOT ? ERROR_UNAVAILABLE
                     : code == ENOMEM                 ? ERROR_MEMORY
                                                      : ERROR_SYSTEM;
    return error_set(error, kind, "%s: %s", message, g_strerror(code));
}

bool error_from_glib(Error *error, ErrorKind kind, GError *cause) {
    error_set(error, kind, "%s", cause->message);
    g_error_free(cause);
    return false;
}

bool error_prefix(Error *error, const char *format, ...) {
    FORMATTED(place, format);
    g_autofree char *message = g_strconcat(place, ": ", error->message, NULL);
    store(error, error->kind, message);
    return false;
}

bool error_append(Error *error, const char *format, ...) {
    FORMATTED(more, format);
    g_autofree char *message = g_strconcat(error->message, more, NULL);
    store(error, error->kind, message);
    return false;
}

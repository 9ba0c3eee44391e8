#include "trial-runner/finetune/data/source_text.h"

#include <string.h>

#include "common/files.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

const char *line_after(const char *line) {
    line += strcspn(line, "\r\n");
    return line + (line[0] == '\r' && line[1] == '\n') + (line[0] != '\0');
}

static size_t line_number(const char *text, const char *place) {
    size_t number = 1;
    for (; text < place; text++)
        number += *text == '\n' || (*text == '\r' && text[1] != '\n');
    return number;
}

/* Files that were joined have a mark where each one began. */
static void remove_marks(char *text) {
    char *kept = text;
    for (const char *line = text, *next = NULL; *line; line = next) {
        next = line_after(line);
        while (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
            line += strlen(BYTE_ORDER_MARK);
        if (kept != line)
            memmove(kept, line, (size_t)(next - line));
        kept += next - line;
    }
    *kept = '\0';
}

static char *convert(const char *bytes, size_t *size, const char *encoding, Error *error) {
    g_autoptr(GError) cause = NULL;
    size_t good = 0;
    /* Python's names for these, which iconv lacks. */
    const char *name = g_ascii_strcasecmp(encoding, "utf-8-sig") == 0 ? "utf-8"
                       : g_ascii_strcasecmp(encoding, "latin-1") == 0 ? "latin1"
                                                                      : encoding;
    size_t given = *size;
    char *text = g_convert(bytes, (gssize)given, "UTF-8", name, &good, size, &cause);
    if (text && good == given)
        return text;
    g_free(text);
    if (g_error_matches(cause, G_CONVERT_ERROR, G_CONVERT_ERROR_NO_CONVERSION))
        error_in_field(error, "finetune.encoding",
                       "the encoding `%s` is unknown; `iconv -l` lists the known ones", encoding);
    else
        error_in_field(error, "finetune.encoding",
                       "line %zu: this is not %s text; correct `encoding:`",
                       line_number(bytes, bytes + good), encoding);
    return NULL;
}

char *source_text_decode(char *bytes, size_t size, const char *encoding, Error *error) {
    g_autofree char *original = encoding ? bytes : NULL;
    g_autofree char *text = encoding ? convert(original, &size, encoding, error) : bytes;
    const char *end = NULL;
    if (!text)
        return NULL;
    if (!g_utf8_validate_len(text, size, &end)) {
        error_set(error, ERROR_INPUT,
                  "line %zu: %s is not %s text. Save the file as UTF-8, or name its encoding, as "
                  "in `encoding: cp1252` or `encoding: utf-16`",
                  line_number(text, end), *end ? "this" : "a NUL byte",
                  encoding ? encoding : "UTF-8");
        return NULL;
    }
    remove_marks(text);
    return g_steal_pointer(&text);
}

static bool check_kind(const char *path, Error *error) {
    static const char *const others[] = {".xlsx", ".xls", ".ods", ".parquet", ".arrow", ".feather",
                                         ".pkl",  ".gz",  ".zip", ".zst",     ".bz2",   ".xz"};
    g_autofree char *name = g_ascii_strdown(path, -1);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return error_set(error, ERROR_INPUT, "there is no such file (looked for %s)", path);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return error_set(error, ERROR_INPUT, "not a file; name a CSV, TSV or JSON Lines file");
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (g_str_has_suffix(name, others[i]))
            return error_set(error, ERROR_INPUT,
                             "%s files can't be read; save or unpack it as CSV, TSV or JSON Lines",
                             others[i]);
    return true;
}

char *source_text_read(const char *path, const char *encoding, Error *error) {
    size_t size = 0;
    char *bytes = check_kind(path, error) ? file_read(path, &size, error) : NULL;
    if (bytes)
        return source_text_decode(bytes, size, encoding, error);
    error->kind = ERROR_INPUT;
    return NULL;
}

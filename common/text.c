#include "common/text.h"

#include <errno.h>
#include <glib.h>
#include <stdbool.h>
#include <string.h>
#include <sys/random.h>

/* Longer words are compared by their start, which bounds the work. */
enum { LONGEST_WORD = 64 };

size_t text_distance(const char *a, const char *b) {
    size_t rows = strnlen(a, LONGEST_WORD), columns = strnlen(b, LONGEST_WORD);
    g_autofree char *x = g_ascii_strdown(a, (gssize)rows), *y = g_ascii_strdown(b, (gssize)columns);
    unsigned char edits[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0) {
                best = MIN(edits[i - 1][j], edits[i][j - 1]) + 1U;
                best = MIN(best, edits[i - 1][j - 1] + (size_t)(x[i - 1] != y[j - 1]));
            }
            if (i > 1 && j > 1 && x[i - 1] == y[j - 2] && x[i - 2] == y[j - 1])
                best = MIN(best, edits[i - 2][j - 2] + 1U);
            edits[i][j] = (unsigned char)best;
        }
    return edits[rows][columns];
}

const char *text_nearest(const char *word, const char *const *candidates) {
    const char *nearest = NULL;
    size_t least = (size_t)-1;
    for (; *candidates; candidates++) {
        size_t distance = text_distance(word, *candidates);
        if (distance < least) {
            least = distance;
            nearest = *candidates;
        }
    }
    return nearest;
}

char *text_random_hex(size_t bytes) {
    g_autofree unsigned char *random = g_malloc(bytes);
    if (getentropy(random, bytes) != 0)
        g_error("the kernel gave no random bytes: %s", g_strerror(errno));
    GString *hex = g_string_sized_new(2 * bytes);
    for (size_t i = 0; i < bytes; i++)
        g_string_append_printf(hex, "%02x", random[i]);
    return g_string_free(hex, false);
}

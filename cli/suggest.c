#include "cli/suggest.h"

#include <string.h>

#include "common/text.h"

bool suggest(Error *error, const char *word, const GPtrArray *candidates) {
    g_autofree const char **names = g_new0(const char *, candidates->len + 1);
    for (guint i = 0; i < candidates->len; i++)
        names[i] = candidates->pdata[i];
    const char *nearest = candidates->len ? text_nearest(word, names) : NULL;
    if (!nearest)
        return false;
    if (text_distance(word, nearest) > (strlen(word) + 2) / 3 && !g_str_has_prefix(nearest, word))
        return false;
    error_append(error, "; did you mean %s?", nearest);
    return true;
}

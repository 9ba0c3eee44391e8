#include "storage/layout.h"

#include <glib.h>
#include <inttypes.h>

char *search_folder(const char *home, const char *name) {
    return g_build_filename(home, "searches", name, NULL);
}

char *trial_folder(const char *home, const char *name, int64_t number) {
    g_autofree char *search = search_folder(home, name);
    return g_strdup_printf("%s/trials/%" PRId64, search, number);
}

#include "common/paths.h"

#include <glib.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

char *absolute_path(const char *path) {
    g_autofree char *whole = g_strconcat(path, "/", NULL);
    const char *up = g_strrstr(whole, "../");
    g_autofree char *head = up ? g_strndup(whole, (size_t)(up - whole) + strlen("..")) : NULL;
    g_autofree char *base = head ? realpath(head, NULL) : NULL;
    return g_canonicalize_filename(base ? up + strspn(up + 2, "/") + 2 : path, base);
}

char *home_path(void) {
    const char *home = g_getenv("FTHPO_HOME"), *state = g_getenv("XDG_STATE_HOME");
    if (home && *home)
        return g_canonicalize_filename(home, NULL);
    if (state && g_path_is_absolute(state))
        return g_build_filename(state, "fthpo", NULL);
    return g_build_filename(g_get_home_dir(), ".local", "state", "fthpo", NULL);
}

char *shipped_path(const char *name) {
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(program ? program : ".");
    g_autofree char *installed = g_canonicalize_filename(LIBEXEC_FROM_BIN, folder);
    g_autofree char *daemon = g_build_filename(folder, "fthpo-daemon", NULL);
    bool beside =
        g_file_test(daemon, G_FILE_TEST_EXISTS) || !g_file_test(installed, G_FILE_TEST_IS_DIR);
    return g_build_filename(beside ? folder : installed, name, NULL);
}

char *user_path(const char *path, const char *workdir) {
    if (g_str_equal(path, "~") || g_str_has_prefix(path, "~/"))
        return g_build_filename(g_get_home_dir(), path + 1, NULL);
    return g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(workdir, path, NULL);
}

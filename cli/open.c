#include "cli/open.h"

#include <string.h>

#include "cli/lookup.h"
#include "common/files.h"
#include "common/paths.h"

static bool is_set(const char *variable) {
    return g_getenv(variable) && *g_getenv(variable);
}

/* The browser gets a file that leads to the link, since every user can read a command line. */
static bool start_browser(const char *link, Error *error) {
    g_autofree char *home = home_path(), *path = g_build_filename(home, "open.html", NULL);
    g_autofree char *page = g_markup_printf_escaped(
        "<!doctype html><meta http-equiv=\"refresh\" content=\"0;url=%s\">\n", link);
    if (!folder_make(home, error) || !file_write(path, page, strlen(page), 0600, error))
        return false;
    GError *cause = NULL;
    GSpawnFlags flags =
        G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL;
    return g_spawn_async(NULL, (char *[]){"xdg-open", path, NULL}, NULL, flags, NULL, NULL, NULL,
                         &cause) ||
           error_from_glib(error, ERROR_SYSTEM, cause);
}

static void explain_tunnel(Screen *screen, const char *url) {
    const char *port = strrchr(url, ':') + 1;
    if (!g_str_has_prefix(url, "http://"))
        return;
    screen_line(screen, PLAIN, "From another machine, open this tunnel first:");
    screen_line(screen, PLAIN, "  ssh -N -L %s:%s %s@%s", port, url + strlen("http://"),
                g_get_user_name(), g_get_host_name());
}

static char *login_link(const char *url, const char *token, const Json *search) {
    g_autofree char *secret = g_uri_escape_string(token, NULL, FALSE);
    g_autofree char *name = g_uri_escape_string(search_name(search), NULL, FALSE);
    return g_strconcat(url, "/#token=", secret, search ? "&search=" : "", name, NULL);
}

bool open_command(Invocation *call, Error *error) {
    g_autoptr(Json) search = lookup_search(call->api, operand(call, 0), error);
    if (!search && (operand(call, 0) || error->kind != ERROR_NOT_FOUND))
        return false;
    g_autoptr(Json) login = api_change(call->api, "POST", "/login", NULL, error);
    if (!login)
        return false;
    g_autofree char *url = api_page_url(call->api);
    g_autofree char *link = login_link(url, json_string(login, "token", ""), search);
    screen_line(call->out, PLAIN, "%s", link);
    screen_flush(call->out);
    if (option(call, "print") || !(is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")))
        explain_tunnel(call->err, url);
    else if (!start_browser(link, error))
        screen_line(call->err, PLAIN, "No browser started (%s); open the link yourself.",
                    error->message);
    return true;
}

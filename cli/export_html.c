#include "cli/export_html.h"

#include <string.h>

#include "cli/trial_list.h"

/* The index names each of the page's files on a line of its own, and modules import each other as
 * './NAME'. A module in a data URL has no folder, so here they meet through an import map. */
#define FILE_LINE "^\\s*<(?:link rel=\"(\\w+)\" href|script type=\"(module)\" src)=\"([\\w.-]+)\""

typedef struct {
    Api *api;
    GString *out;
    Json *imports;
} Bundle;

static char *data_url(Api *api, const char *name, const char *type, Error *error) {
    g_autofree char *path = g_strconcat("/", name, NULL);
    g_autoptr(GString) content = api_fetch(api, path, error);
    if (!content)
        return NULL;
    g_string_replace(content, "from './", "from '", 0);
    g_autofree char *encoded = g_base64_encode((const guchar *)content->str, content->len);
    return g_strconcat("data:", type, ";charset=utf-8;base64,", encoded, NULL);
}

static bool add_file(Bundle *bundle, const char *role, const char *name, Error *error) {
    bool module = g_str_has_suffix(name, ".js"), style = g_str_has_suffix(name, ".css");
    const char *type = module ? "text/javascript" : style ? "text/css" : "image/svg+xml";
    g_autofree char *url = data_url(bundle->api, name, type, error);
    if (url && module)
        json_set_string(bundle->imports, name, url);
    else if (url)
        g_string_append_printf(bundle->out, "<link rel=\"%s\" href=\"%s\">\n", role, url);
    return url;
}

static bool add_line(Bundle *bundle, const char *line, Error *error) {
    g_auto(GStrv) parts = g_regex_split_simple(FILE_LINE, line, 0, 0);
    if (g_strv_length(parts) < 4) {
        g_string_append_printf(bundle->out, "%s\n", line);
        return true;
    }
    if (!add_file(bundle, parts[1], parts[3], error))
        return false;
    if (*parts[2]) {
        json_append(g_string_append(bundle->out, "<script type=\"importmap\">{\"imports\": "),
                    bundle->imports);
        g_string_append_printf(
            bundle->out, "}</script>\n<script type=\"module\">import '%s';</script>\n", parts[3]);
    }
    return true;
}

/* With every < escaped, no name or traceback can end the element. */
static void add_snapshot(GString *out, const Json *search, const GArray *trials) {
    g_autoptr(GString) data = g_string_new("{\"search\": ");
    json_append(data, search);
    trial_list_append(g_string_append(data, ", \"trials\": "), trials);
    g_string_append(out, "<script type=\"application/json\" id=\"snapshot\">");
    for (const char *at = data->str; *at; at++)
        g_string_append_len(out, *at == '<' ? "\\u003c" : at, *at == '<' ? -1 : 1);
    g_string_append(out, "}</script>\n");
}

bool export_html(GString *out, Api *api, const Json *search, const GArray *trials, Error *error) {
    g_autoptr(GString) index = api_fetch(api, "/", error);
    g_autoptr(Json) imports = json_object();
    if (!index)
        return false;
    g_auto(GStrv) lines = g_strsplit(g_strchomp(index->str), "\n", -1);
    Bundle bundle = {api, out, imports};
    for (char **line = lines; *line; line++) {
        if (strstr(*line, "</body>"))
            add_snapshot(out, search, trials);
        if (!add_line(&bundle, *line, error))
            return false;
    }
    return true;
}

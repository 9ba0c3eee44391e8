#include "cli/export.h"

#include <unistd.h>

#include "cli/export_csv.h"
#include "cli/export_html.h"
#include "cli/lookup.h"
#include "cli/safe_text.h"
#include "cli/trial_list.h"

static const char *format_of(const Invocation *call) {
    g_autofree char *path =
        g_ascii_strdown(option(call, "output") ? option(call, "output") : "", -1);
    if (option(call, "format"))
        return option(call, "format");
    if (option(call, "json") || g_str_has_suffix(path, ".json"))
        return "json";
    if (g_str_has_suffix(path, ".html") || g_str_has_suffix(path, ".htm"))
        return "html";
    if (g_regex_match_simple("\\.(xlsx?|ods|tsv|jsonl|parquet|ya?ml|pdf)$", path, G_REGEX_RAW, 0))
        screen_line(call->err, YELLOW,
                    "%s gets CSV, whatever its name; the other formats are json and html.",
                    option(call, "output"));
    return "csv";
}

static void print(const GString *content) {
    g_autoptr(GString) safe = g_string_new(NULL);
    if (isatty(STDOUT_FILENO)) {
        safe_output(safe, content->str, content->len, true);
        content = safe;
    }
    fwrite(content->str, 1, content->len, stdout);
}

static bool save(const char *path, const GString *content, Error *error) {
    FILE *file = fopen(path, "we");
    bool written = file && fwrite(content->str, 1, content->len, file) == content->len;
    if ((file && fclose(file) != 0) || !written)
        return error_from_errno(error, "can't write %s", path);
    return true;
}

bool export_command(Invocation *call, Error *error) {
    const char *format = format_of(call), *path = option(call, "output");
    g_autoptr(Json) search = lookup_search(call->api, operand(call, 0), error);
    g_autoptr(GArray) trials = search ? trial_list_fetch(call->api, search, error) : NULL;
    g_autoptr(GString) content = g_string_new(NULL);
    if (!trials)
        return false;
    if (g_str_equal(format, "csv"))
        export_csv(content, trials);
    else if (g_str_equal(format, "json"))
        trial_list_append(content, trials);
    else if (!export_html(content, call->api, search, trials, error))
        return false;
    if (path && !g_str_equal(path, "-"))
        return save(path, content, error);
    print(content);
    return true;
}

#include "cli/submission.h"

#include <string.h>

#include "cli/inline_spec.h"
#include "common/paths.h"

enum { LARGEST_SPEC_BYTES = 4 << 20 };

static Json *environment(void) {
    Json *variables = json_object();
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (**name)
            json_set_string(variables, *name, g_getenv(*name));
    return variables;
}

static char *stem_of(const char *path) {
    char *name = g_path_get_basename(path), *dot = strrchr(name, '.');
    if (dot && dot > name)
        *dot = '\0';
    return name;
}

/* A script's name says more than its interpreter's. */
static const char *script_of(char **program) {
    for (char **word = program; *word; word++)
        if (g_file_test(*word, G_FILE_TEST_IS_REGULAR) &&
            (word > program || g_str_has_prefix(*word, "./")))
            return *word;
    return "search";
}

static void add_defaults(Json *body, const char *name_from, const char *folder) {
    Json *defaults = json_add(body, "defaults", json_object());
    g_autofree char *name = stem_of(name_from), *workdir = absolute_path(folder);
    json_set_string(defaults, "name", name);
    json_set_string(defaults, "workdir", workdir);
    json_add(defaults, "env", environment());
}

/* Bounded, since the path may be a data file given by mistake, or a device. */
static char *read_spec(const char *path, Error *error) {
    g_autofree char *text = g_malloc0(LARGEST_SPEC_BYTES + 2);
    FILE *file = fopen(g_str_equal(path, "-") ? "/dev/stdin" : path, "rbe");
    size_t size = file ? fread(text, 1, LARGEST_SPEC_BYTES + 1, file) : 0;
    bool read = (file && !ferror(file)) || error_from_errno(error, "can't read the spec %s", path);
    if (file)
        fclose(file);
    error->kind = ERROR_INPUT;
    if (read && size > LARGEST_SPEC_BYTES)
        error_set(error, ERROR_INPUT, "%s is over 4 MiB, too large for a spec", path);
    else if (read && !g_utf8_validate(text, (gssize)size, NULL))
        error_set(error, ERROR_INPUT, "%s is not UTF-8 text; save the spec as UTF-8", path);
    else if (read)
        return g_steal_pointer(&text);
    return NULL;
}

static bool is_named_like(const char *pattern, const char *path) {
    return g_regex_match_simple(pattern, path, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static bool check_is_spec(const Invocation *call, const char *path, Error *error) {
    const char *misplaced = inline_spec_part(call);
    if (misplaced)
        return error_set(error, ERROR_INPUT,
                         "--%s is for a search with no spec file; change %s with --set KEY=VALUE",
                         misplaced, path);
    if (is_named_like("\\.(csv|tsv|jsonl)$", path))
        return error_set(error, ERROR_INPUT,
                         "%s is data, not a spec; `fthpo init %s` writes a spec for it", path,
                         path);
    if (is_named_like("\\.(py|sh)$", path))
        return error_set(error, ERROR_INPUT,
                         "%s is a script, not a spec; its command goes after --, as in:\n"
                         "fthpo %s " COMMAND_SEARCH_EXAMPLE,
                         path, call->command->name);
    return true;
}

static bool add_spec_file(Json *body, const Invocation *call, const char *path, Error *error) {
    if (!check_is_spec(call, path, error))
        return false;
    g_autofree char *text = read_spec(path, error), *folder = g_path_get_dirname(path);
    bool named = g_file_test(path, G_FILE_TEST_IS_REGULAR) && !g_str_has_prefix(path, "/dev/");
    if (!text)
        return false;
    json_set_string(body, "spec_text", text);
    json_set_string(body, "spec_file", g_str_equal(path, "-") ? "standard input" : path);
    add_defaults(body, named ? path : "search", named ? folder : ".");
    return true;
}

static bool add_inline_spec(Json *body, const Invocation *call, Error *error) {
    g_autofree char *text = inline_spec(call, error);
    if (!text)
        return false;
    json_set_string(body, "spec_text", text);
    add_defaults(body, call->program ? script_of(call->program) : option(call, "train"), ".");
    return true;
}

static void add_override(Json *overrides, const char *key, Json *value) {
    g_autofree char *text = json_print(value), *line = g_strconcat(key, "=", text, NULL);
    json_push(overrides, cJSON_CreateString(line));
    cJSON_Delete(value);
}

/* The spec's `over` stays. Its direction belonged to its own metric, and goes. */
static void add_objective(Json *overrides, const char *metric, const char *direction) {
    if (metric)
        add_override(overrides, "objective.metric", cJSON_CreateString(metric));
    if (metric || direction)
        add_override(overrides, "objective.direction",
                     direction ? cJSON_CreateString(direction) : cJSON_CreateNull());
}

static bool add_shorthands(Json *overrides, const Invocation *call, Error *error) {
    int64_t trials = 0;
    if (!option_count(call, "trials", &trials, error))
        return false;
    if (trials)
        add_override(overrides, "trials", cJSON_CreateNumber((double)trials));
    if (option(call, "name"))
        add_override(overrides, "name", cJSON_CreateString(option(call, "name")));
    add_objective(overrides, option(call, "objective"), option(call, "direction"));
    return true;
}

static bool add_ranges(Json *overrides, const GPtrArray *given, Error *error) {
    for (guint i = 0; given && i < given->len; i++) {
        g_auto(GStrv) sides = g_strsplit(given->pdata[i], "=", 2);
        if (!sides[1] || !g_str_has_suffix(g_strstrip(sides[1]), ")"))
            return error_set(
                error, ERROR_INPUT,
                "--space takes NAME=RANGE, as in --space 'lr=loguniform(1e-6,1e-4)' or "
                "--space 'batch=choice(16,32)', not '%s'",
                (const char *)given->pdata[i]);
        g_autofree char *key = g_strconcat("space.", g_strstrip(sides[0]), NULL);
        add_override(overrides, key, cJSON_CreateString(sides[1]));
    }
    return true;
}

static bool add_overrides(Json *body, const Invocation *call, Error *error) {
    Json *overrides = json_add(body, "set", json_array());
    const GPtrArray *given = option_values(call, "set");
    if (!add_shorthands(overrides, call, error) ||
        !add_ranges(overrides, option_values(call, "space"), error))
        return false;
    for (guint i = 0; given && i < given->len; i++) {
        const char *override = given->pdata[i];
        if (!strchr(override, '=') || *override == '=')
            return error_set(error, ERROR_INPUT,
                             "--set takes KEY=VALUE, as in --set trials=40, not '%s'", override);
        json_push(overrides, cJSON_CreateString(override));
    }
    return true;
}

Json *submission_from(const Invocation *call, Error *error) {
    g_autoptr(Json) body = json_object();
    const char *path = operand(call, 0);
    bool built = path ? add_spec_file(body, call, path, error) : add_inline_spec(body, call, error);
    return built && add_overrides(body, call, error) ? g_steal_pointer(&body) : NULL;
}

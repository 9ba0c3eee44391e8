/* In a script, a value is never pasted in. It is assigned to a variable ahead of the user's text,
 * and its placeholder becomes that variable, quoted to suit the place. */
#include "search/command.h"

#include <string.h>

#include "common/text.h"
#include "search/passing.h"
#include "search/placeholder.h"
#include "search/shell.h"
#include "search/words.h"

enum { MAX_COMMAND_BYTES = 64 << 10 };

typedef struct {
    const Json *params;
    const char *dir;
    int64_t seed;
} Filling;

static const char *const built_in[] = {"args", "overrides", "dir", "seed", "trainer"};

bool command_sets_trainer(const Spec *spec) {
    g_autoptr(Json) extremes = space_extremes(&spec->space);
    return placeholder_is_in(spec->command, "trainer") && !json_get(extremes, "trainer");
}

/* The words end in NULL. A parameter goes before a built-in placeholder of the same name. */
static GStrv words_for(const char *name, const Filling *filling) {
    GPtrArray *words = g_ptr_array_new();
    if (json_get(filling->params, name))
        words_add_value(words, json_get(filling->params, name));
    else if (g_str_equal(name, "args"))
        words_add_flags(words, filling->params);
    else if (g_str_equal(name, "overrides"))
        words_add_overrides(words, filling->params);
    else if (g_str_equal(name, "dir"))
        g_ptr_array_add(words, g_strdup(filling->dir));
    else if (g_str_equal(name, "seed"))
        g_ptr_array_add(words, g_strdup_printf("%" G_GINT64_FORMAT, filling->seed));
    g_ptr_array_add(words, NULL);
    return (GStrv)g_ptr_array_free(words, false);
}

typedef struct {
    GString *assignments, *body;
    int variables;
} Script;

static void append_variable(Script *script, const char *format, const char *value) {
    g_autofree char *quoted = g_shell_quote(value);
    g_string_append_printf(script->assignments, "fthpo_%d=%s; ", ++script->variables, quoted);
    g_string_append_printf(script->body, format, script->variables);
}

static void append_words(Script *script, GStrv words, ShellContext context) {
    g_autofree char *joined = g_strjoinv(" ", words);
    if (context == SHELL_SINGLE_QUOTED)
        append_variable(script, "'\"${fthpo_%d}\"'", joined);
    else if (context == SHELL_EXPANDED)
        append_variable(script, "${fthpo_%d}", joined);
    else if (context == SHELL_LITERAL) /* command_check lets only numbers stand here */
        g_string_append(script->body, joined);
    for (int i = 0; context == SHELL_BARE && words[i]; i++)
        append_variable(script, i ? " \"${fthpo_%d}\"" : "\"${fthpo_%d}\"", words[i]);
}

static char *fill_script(const char *text, const Filling *filling) {
    g_auto(ShellScan) scan = shell_scan(text);
    g_autoptr(GString) body = g_string_new("");
    Script script = {.assignments = g_string_new(""), .body = body};
    Placeholder found = {0};
    for (size_t done = 0; placeholder_next(text, &found); done = found.end) {
        g_auto(GStrv) words = words_for(found.name, filling);
        g_string_append_len(body, text + done, (gssize)(found.start - done));
        append_words(&script, words, scan.contexts[found.start]);
    }
    g_string_append(g_string_append(script.assignments, body->str), text + found.end);
    return g_string_free(script.assignments, false);
}

static char *fill_word(const char *text, const Filling *filling) {
    GString *word = g_string_new("");
    Placeholder found = {0};
    for (size_t done = 0; placeholder_next(text, &found); done = found.end) {
        g_auto(GStrv) words = words_for(found.name, filling);
        g_autofree char *joined = g_strjoinv(" ", words);
        g_string_append(g_string_append_len(word, text + done, (gssize)(found.start - done)),
                        joined);
    }
    return g_string_free(g_string_append(word, text + found.end), false);
}

static void push_filled(Json *argv, const char *text, bool script, const Filling *filling) {
    Placeholder found = {0};
    if (!script && placeholder_next(text, &found) && found.start == 0 && !text[found.end]) {
        g_auto(GStrv) words = words_for(found.name, filling);
        for (int i = 0; words[i]; i++)
            json_push(argv, cJSON_CreateString(words[i]));
        return;
    }
    g_autofree char *filled = (script ? fill_script : fill_word)(text, filling);
    json_push(argv, cJSON_CreateString(filled));
}

Json *command_argv(const Spec *spec, const Json *params, const char *dir, int64_t seed) {
    const Filling filling = {params, dir, seed};
    g_autoptr(Json) command = passing_complete(spec->command);
    const Json *script = shell_script_in(command);
    Json *argv = cJSON_IsString(command)
                     ? cJSON_CreateStringArray((const char *[]){"/bin/sh", "-c"}, 2)
                     : json_array();
    EACH_TEXT (text, command)
        push_filled(argv, text->valuestring, text == script, &filling);
    return argv;
}

static bool is_always_number(const char *name, const Json *extremes) {
    JSON_EACH (value, json_get(extremes, name))
        if (!cJSON_IsNumber(value) && !cJSON_IsBool(value))
            return false;
    return json_get(extremes, name) || g_str_equal(name, "seed");
}

static bool check_name(const char *name, const Json *extremes, Error *error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    JSON_EACH (values, extremes)
        g_ptr_array_add(names, values->string);
    for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++)
        g_ptr_array_add(names, (char *)built_in[i]);
    g_ptr_array_add(names, NULL);
    const char *const *known = (const char *const *)names->pdata;
    return g_strv_contains(known, name) ||
           error_in_field(error, "command", "{{%s}} names no parameter; the nearest is {{%s}}",
                          name, text_nearest(name, known));
}

static bool check_text(const char *text, bool script, const Json *extremes, Error *error) {
    g_auto(ShellScan) scan = shell_scan(text);
    for (Placeholder found = {0}; placeholder_next(text, &found);) {
        ShellContext context = script ? scan.contexts[found.start] : SHELL_BARE;
        if (context != SHELL_COMMENT && !check_name(found.name, extremes, error))
            return false;
        if (context == SHELL_LITERAL && !is_always_number(found.name, extremes))
            return error_in_field(error, "command",
                                  "{{%s}} is text, which can't stand in arithmetic, after a "
                                  "backslash or in a quoted here-document; pass it as an argument",
                                  found.name);
        if (script && context != SHELL_SINGLE_QUOTED && found.start > 0 &&
            text[found.start - 1] == '$' && (found.start < 2 || text[found.start - 2] != '\\'))
            return error_in_field(error, "command", "write {{%s}} with no $ before it", found.name);
    }
    return !script || !scan.unclosed || error_in_field(error, "command", "a quote is never closed");
}

bool command_check(const Json *command, const Space *space, Error *error) {
    g_autoptr(Json) extremes = space_extremes(space);
    const Json *script = shell_script_in(command);
    size_t bytes = 0;
    EACH_TEXT (text, command) {
        if ((bytes += strlen(text->valuestring) + 1) > MAX_COMMAND_BYTES)
            return error_in_field(error, "command", "is over 64 KiB; move it to a script file");
        if (!check_text(text->valuestring, text == script, extremes, error))
            return false;
    }
    return true;
}

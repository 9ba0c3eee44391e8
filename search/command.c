/* In a script, a value is never pasted in. It is assigned to a variable ahead of the user's text,
 * and its placeholder becomes that variable, quoted to suit the place. */
#include "search/command.h"

#include <string.h>

#include "common/text.h"
#include "search/shell.h"
#include "search/words.h"

enum { MAX_COMMAND_BYTES = 64 << 10 };

typedef struct {
    size_t start, end;
    char name[128];
} Placeholder;

typedef struct {
    const Json *params;
    const char *dir;
    int64_t seed;
} Filling;

static const char *const built_in[] = {"args", "overrides", "dir", "seed", "trainer"};

static bool is_name_byte(char byte) {
    return g_ascii_isalnum(byte) || (guchar)byte >= 0x80 || (byte && strchr("_./@+-", byte));
}

/* Finds the next one after `found->end`. Braces around anything but a name are the user's own. */
static bool next_placeholder(const char *text, Placeholder *found) {
    for (const char *open = text + found->end; (open = strstr(open, "{{")); open++) {
        const char *name = open + 2 + strspn(open + 2, " ");
        size_t length = 0;
        while (is_name_byte(name[length]))
            length++;
        const char *close = name + length + strspn(name + length, " ");
        if (length == 0 || strchr(".-0123456789", *name) || strncmp(close, "}}", 2) != 0)
            continue;
        *found = (Placeholder){.start = open - text, .end = close + 2 - text};
        g_strlcpy(found->name, name, MIN(length + 1, sizeof found->name));
        return true;
    }
    return false;
}

/* The texts of a command: its one string, or each of its list. */
#define EACH_TEXT(text, command)                                                                   \
    for (const Json *(text) = cJSON_IsArray(command) ? (command)->child : (command); (text);       \
         (text) = cJSON_IsArray(command) ? (text)->next : NULL)

static bool is_shell(const char *word) {
    static const char *const shells[] = {"sh", "bash", "dash", "zsh", NULL};
    const char *slash = strrchr(word, '/');
    return g_strv_contains(shells, slash ? slash + 1 : word);
}

/* The first word after a shell's own options, or NULL. `is_code` says whether -c was among them. */
static const Json *shell_operand(const Json *shell, bool *is_code) {
    static const char *const with_file[] = {"--rcfile", "--init-file", NULL};
    const Json *word = shell->next;
    for (; word && strspn(word->valuestring, "-+") > 0; word = word->next) {
        const char *option = word->valuestring, *letters = option[1] == '-' ? "" : option;
        *is_code |= strchr(letters, 'c') != NULL;
        if (word->next && (strpbrk(letters, "oO") || g_strv_contains(with_file, option)))
            word = word->next;
    }
    return word;
}

/* The text that a shell reads as code, or NULL. In a list, the shell may follow a launcher such as
 * `env` or `conda run`. */
static const Json *script_in(const Json *command) {
    if (!cJSON_IsArray(command))
        return command;
    bool is_code = false;
    const Json *word = command->child;
    while (word && !is_code)
        word = is_shell(word->valuestring) ? shell_operand(word, &is_code) : word->next;
    return word;
}

static bool holds_placeholder(const Json *command, bool (*wanted)(const char *name)) {
    EACH_TEXT(text, command)
    for (Placeholder found = {0}; next_placeholder(text->valuestring, &found);)
        if (wanted(found.name))
            return true;
    return false;
}

static bool passes_parameters(const char *name) {
    return !g_str_equal(name, "dir") && !g_str_equal(name, "seed");
}

static bool is_trainer(const char *name) {
    return g_str_equal(name, "trainer");
}

bool command_sets_trainer(const Spec *spec) {
    return holds_placeholder(spec->command, is_trainer);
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
    for (size_t done = 0; next_placeholder(text, &found); done = found.end) {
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
    for (size_t done = 0; next_placeholder(text, &found); done = found.end) {
        g_auto(GStrv) words = words_for(found.name, filling);
        g_autofree char *joined = g_strjoinv(" ", words);
        g_string_append(g_string_append_len(word, text + done, (gssize)(found.start - done)),
                        joined);
    }
    return g_string_free(g_string_append(word, text + found.end), false);
}

static void push_filled(Json *argv, const char *text, bool script, const Filling *filling) {
    Placeholder found = {0};
    if (!script && next_placeholder(text, &found) && found.start == 0 && !text[found.end]) {
        g_auto(GStrv) words = words_for(found.name, filling);
        for (int i = 0; words[i]; i++)
            json_push(argv, cJSON_CreateString(words[i]));
        return;
    }
    g_autofree char *filled = (script ? fill_script : fill_word)(text, filling);
    json_push(argv, cJSON_CreateString(filled));
}

static void push_string_command(Json *argv, const char *text, bool add_args,
                                const Filling *filling) {
    g_autoptr(GString) script = g_string_new(text);
    g_auto(ShellScan) scan = shell_scan(text);
    if (add_args && scan.arguments_at >= 0)
        g_string_insert(script, scan.arguments_at, " {{args}}");
    json_push(argv, cJSON_CreateString("/bin/sh"));
    json_push(argv, cJSON_CreateString("-c"));
    push_filled(argv, script->str, true, filling);
}

Json *command_argv(const Spec *spec, const Json *params, const char *dir, int64_t seed) {
    const Filling filling = {params, dir, seed};
    bool add_args = !holds_placeholder(spec->command, passes_parameters);
    Json *argv = json_array();
    if (cJSON_IsString(spec->command)) {
        push_string_command(argv, spec->command->valuestring, add_args, &filling);
        return argv;
    }
    const Json *script = script_in(spec->command);
    JSON_EACH (text, spec->command)
        push_filled(argv, text->valuestring, text == script, &filling);
    if (add_args)
        push_filled(argv, "{{args}}", false, &filling);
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
    for (Placeholder found = {0}; next_placeholder(text, &found);) {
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
    const Json *script = script_in(command);
    size_t bytes = 0;
    EACH_TEXT(text, command) {
        if ((bytes += strlen(text->valuestring) + 1) > MAX_COMMAND_BYTES)
            return error_in_field(error, "command", "is over 64 KiB; move it to a script file");
        if (!check_text(text->valuestring, text == script, extremes, error))
            return false;
    }
    return true;
}

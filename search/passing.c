#include "search/passing.h"

#include <string.h>

#include "search/placeholder.h"
#include "search/shell.h"

/* Patterns for the start of a command. */
#define PROGRAM(names) "^(\\S*/)?(" names ")(\\s|$)"
#define FILTER                                                                                     \
    PROGRAM("tee|[ef]?grep|rg|sed|[gm]?awk|cat|head|tail|tr|cut|sort|uniq|ts|jq|gzip|logger")
#define SET_UP                                                                                     \
    PROGRAM("cd|pushd|export|unset|set|source|\\.|eval|module|ulimit|umask|mkdir|rm|cp|ln|cat|"    \
            "echo|printf|date|nvidia-smi|sleep|test|\\[")                                          \
    "|^(conda|(micro)?mamba) activate |^\\w+=(\\S*|\".*\"|'.*'|\\$\\(.*\\))$"

static bool has_parameter_placeholder(const Json *command) {
    EACH_TEXT (text, command)
        for (Placeholder found = {0}; placeholder_next(text->valuestring, &found);)
            if (!g_str_equal(found.name, "dir") && !g_str_equal(found.name, "seed"))
                return true;
    return false;
}

static const ShellCommand *command_at(const ShellScan *scan, guint index) {
    return &g_array_index(scan->commands, ShellCommand, index);
}

static char *text_of(const char *script, const ShellCommand *command) {
    return g_strndup(script + command->start, command->end - command->start);
}

static bool is_like(const char *pattern, const char *script, const ShellCommand *command) {
    g_autofree char *text = text_of(script, command);
    return g_regex_match_simple(pattern, text, 0, 0);
}

/* The command that gets the arguments, or NULL where it can't take any. */
static const ShellCommand *last_program(const char *script, const ShellScan *scan) {
    guint count = scan->commands->len;
    while (count > 1 && command_at(scan, count - 1)->piped &&
           is_like(FILTER, script, command_at(scan, count - 1)))
        count--;
    return count > 0 && !command_at(scan, count - 1)->closed ? command_at(scan, count - 1) : NULL;
}

/* In single quotes, $1 is awk's. */
static bool reads_parameters(const char *script) {
    g_auto(ShellScan) scan = shell_scan(script);
    for (const char *at = script; (at = strchr(at, '$')); at++) {
        ShellContext context = scan.contexts[at - script];
        if ((context == SHELL_BARE || context == SHELL_EXPANDED) &&
            strspn(at + 1 + (at[1] == '{'), "@*123456789") > 0)
            return true;
    }
    return strstr(script, "FTHPO_PARAMS");
}

/* The script that the words hand to a shell, if it would never see arguments that follow it. */
static Json *deaf_script_in(const Json *words) {
    Json *script = shell_script_in(words);
    return script && !reads_parameters(script->valuestring) ? script : NULL;
}

/* The same for one command of a script. The caller frees it. */
static char *inner_script(const char *script, const ShellCommand *command) {
    g_autofree char *text = text_of(script, command);
    g_auto(GStrv) words = NULL;
    int count = 0;
    if (!g_shell_parse_argv(text, &count, &words, NULL))
        return NULL;
    g_autoptr(Json) list = cJSON_CreateStringArray((const char *const *)words, count);
    return g_strdup(cJSON_GetStringValue(deaf_script_in(list)));
}

/* Where it stands in `script`, between its two quotes and with no escape; else 0. */
static size_t place_of_inner(const char *script, const ShellCommand *command, const char *inner) {
    const char *found = g_strrstr_len(script, (gssize)command->end, inner);
    bool quoted = found && found > script + command->start && strchr("'\"", found[-1]) &&
                  found[strlen(inner)] == found[-1];
    return quoted ? (size_t)(found - script) : 0;
}

/* The values reach the inner shell as its arguments, so that it never reads them as code. */
static void forward_to_inner(GString *script, size_t start, const char *inner) {
    g_auto(ShellScan) scan = shell_scan(inner);
    const ShellCommand *program = start ? last_program(inner, &scan) : NULL;
    if (!program)
        return;
    g_string_insert(script, (gssize)(start + strlen(inner) + 1), " sh {{args}}");
    g_string_insert(script, (gssize)(start + program->end),
                    script->str[start - 1] == '"' ? " \\\"\\$@\\\"" : " \"$@\"");
}

static void complete_script(Json *text) {
    g_autoptr(GString) script = g_string_new(text->valuestring);
    g_auto(ShellScan) scan = shell_scan(script->str);
    const ShellCommand *program = last_program(script->str, &scan);
    g_autofree char *inner = program ? inner_script(script->str, program) : NULL;
    if (inner)
        forward_to_inner(script, place_of_inner(script->str, program, inner), inner);
    else if (program)
        g_string_insert(script, (gssize)program->end, " {{args}}");
    cJSON_SetValuestring(text, script->str);
}

Json *passing_complete(const Json *command) {
    Json *whole = json_copy(command);
    if (has_parameter_placeholder(command))
        return whole;
    Json *script = cJSON_IsString(whole) ? whole : deaf_script_in(whole);
    if (script)
        complete_script(script);
    else
        json_push(whole, cJSON_CreateString("{{args}}"));
    return whole;
}

static bool is_passed(const Json *command, const Json *extremes, const char *name) {
    static const char *const for_all[] = {"args", "overrides", "trainer"};
    for (size_t i = 0; i < G_N_ELEMENTS(for_all); i++)
        if (!json_get(extremes, for_all[i]) && placeholder_is_in(command, for_all[i]))
            return true;
    return placeholder_is_in(command, name);
}

static char *doubt_a_parameter(const Json *command, const Space *space) {
    g_autoptr(Json) extremes = space_extremes(space);
    JSON_EACH (values, extremes)
        if (values->child->next && !is_passed(command, extremes, values->string))
            return g_strdup_printf("the command doesn't pass `%s` on, so it has no effect unless "
                                   "the program reads FTHPO_PARAMS. Write {{%s}}, or {{args}} for "
                                   "every parameter, after the program that takes it",
                                   values->string, values->string);
    return NULL;
}

static char *doubt_the_program(const char *script) {
    g_auto(ShellScan) scan = shell_scan(script);
    const ShellCommand *program = last_program(script, &scan);
    g_autofree char *inner = program ? inner_script(script, program) : NULL;
    g_autofree char *text = program ? text_of(script, program) : NULL;
    for (guint i = 0; program && command_at(&scan, i) != program; i++)
        if (!is_like(SET_UP, script, command_at(&scan, i)))
            return g_strdup_printf("the parameters go to `%.100s`, and to no command before it. "
                                   "Write {{args}} after each program that takes them",
                                   text);
    return inner ? doubt_the_program(inner) : NULL;
}

char *passing_doubt(const Json *command, const Space *space) {
    EACH_TEXT (text, command)
        if (strstr(text->valuestring, "FTHPO_PARAMS"))
            return NULL;
    g_autoptr(Json) whole = passing_complete(command);
    char *doubt = doubt_a_parameter(whole, space);
    const Json *script = shell_script_in(command);
    if (doubt || !script || has_parameter_placeholder(command) || space_size(space) == 1)
        return doubt;
    return doubt_the_program(script->valuestring);
}

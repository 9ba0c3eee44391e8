#include "cli/invocation.h"

#include <string.h>

#include "cli/safe_text.h"
#include "cli/suggest.h"

Invocation *invocation_new(void) {
    Invocation *call = g_new0(Invocation, 1);
    call->operands = g_ptr_array_new();
    call->options =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    call->api = api_new();
    call->out = screen_new(stdout);
    call->err = screen_new(stderr);
    return call;
}

void invocation_free(Invocation *call) {
    g_ptr_array_unref(call->operands);
    g_hash_table_unref(call->options);
    api_free(call->api);
    screen_free(call->out);
    screen_free(call->err);
    g_free(call);
}

const char *operand(const Invocation *call, guint index) {
    return index < call->operands->len ? call->operands->pdata[index] : NULL;
}

const GPtrArray *option_values(const Invocation *call, const char *name) {
    return g_hash_table_lookup(call->options, name);
}

const char *option(const Invocation *call, const char *name) {
    const GPtrArray *values = option_values(call, name);
    return values ? values->pdata[values->len - 1] : NULL;
}

bool option_count(const Invocation *call, const char *name, int64_t *count, Error *error) {
    const char *text = option(call, name);
    if (text && !g_ascii_string_to_signed(text, 10, 1, G_MAXINT32, count, NULL))
        return error_set(error, ERROR_INPUT, "--%s takes a whole number above 0, not '%s'", name,
                         text);
    return true;
}

bool print_if_json(const Invocation *call, const Json *value) {
    if (!option(call, "json"))
        return false;
    g_autofree char *text = json_print_indented(value);
    g_autofree char *safe = safe_json(g_strchomp(text));
    puts(safe);
    return true;
}

static const Option *find_option(const Command *command, const char *word, Error *error) {
    g_autofree const Option **known = command_options(command);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const Option **each = known; *each; each++) {
        char *name = g_strconcat("--", (*each)->name, NULL);
        g_ptr_array_add(names, name);
        if (g_str_equal(word, name) || (word[1] && word[1] == (*each)->letter && !word[2]))
            return *each;
    }
    error_set(error, ERROR_INPUT, "%s has no option %s", command->name, word);
    if (suggest(error, word, names))
        return NULL;
    error_append(error, "; `fthpo %s --help` lists them", command->name);
    if (command->takes_program)
        error_append(error, ".\n--set KEY=VALUE changes any key of the spec, and your own command, "
                            "with its options, goes after --");
    return NULL;
}

static bool check_value(const Option *known, const char *value, Error *error) {
    if (known->value && (!value || !*value))
        return error_set(error, ERROR_INPUT, "--%s needs a value: --%s %s", known->name,
                         known->name, known->value);
    if (!known->value && value)
        return error_set(error, ERROR_INPUT, "--%s takes no value", known->name);
    g_auto(GStrv) choices = choices_in(known->value);
    if (choices && !g_strv_contains((const char *const *)choices, value))
        return error_set(error, ERROR_INPUT, "--%s takes %s, not '%s'", known->name, known->value,
                         value);
    return true;
}

/* Moves `*at` to the option's last word. */
static bool parse_option(Invocation *call, char ***at, Error *error) {
    const char *word = **at, *equals = strchr(word, '='), *next = (*at)[1];
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    const Option *known = find_option(call->command, name, error);
    if (!known)
        return false;
    const char *value = equals ? equals + 1 : NULL;
    if (known->value && !value && next && !g_str_has_prefix(next, "--"))
        value = *++*at;
    if (!check_value(known, value, error))
        return false;
    if (!option_values(call, known->name))
        g_hash_table_insert(call->options, (char *)known->name, g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(call->options, known->name), (char *)(value ? value : ""));
    return true;
}

static bool check_operands(const Invocation *call, Error *error) {
    const Command *command = call->command;
    g_auto(GStrv) names = g_strsplit(command->operands, " ", -1);
    guint least = 0, most = strstr(command->operands, "...") ? G_MAXUINT : g_strv_length(names);
    for (char **name = names; *name; name++)
        least += **name != '[';
    if (call->operands->len > most)
        error_set(error, ERROR_INPUT, "unexpected '%s'%s", operand(call, most),
                  command->takes_program ? "; your own command goes after --" : "");
    else if (call->operands->len < least)
        error_set(error, ERROR_INPUT, "%s needs %s", command->name,
                  names[g_strv_length(names) - 1]);
    else if (g_ptr_array_find_with_equal_func(call->operands, "", g_str_equal, NULL))
        error_set(error, ERROR_INPUT, "an argument is empty");
    else
        return true;
    g_autofree char *usage = command_usage(command);
    return error_append(error, "\nUsage: %s", usage);
}

bool invocation_parse(Invocation *call, char **words, Error *error) {
    call->command = command_named(words[0], error);
    if (!call->command)
        return false;
    char **at = words + 1;
    for (; *at && !g_str_equal(*at, "--"); at++) {
        if ((*at)[0] != '-' || !(*at)[1])
            g_ptr_array_add(call->operands, *at);
        else if (!parse_option(call, &at, error))
            return false;
    }
    if (*at && call->command->takes_program)
        call->program = at + 1;
    else if (*at)
        while (*++at)
            g_ptr_array_add(call->operands, *at);
    return option(call, "help") || check_operands(call, error);
}

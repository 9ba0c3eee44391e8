#include "cli/completion.h"

#include <string.h>

#include "common/paths.h"

typedef enum { NOTHING, FILES, SEARCHES, WORDS } Completes;

/* What an operand or an option's value may be. For WORDS, `*words` holds them between spaces. */
static Completes completes(const char *value, char **words) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (const Command *command = commands; command->name; command++)
        g_string_append_printf(names, "%s%s", names->len ? " " : "", command->name);
    *words = strchr(value, '|')         ? g_strdelimit(g_strdup(value), "|", ' ')
             : strstr(value, "COMMAND") ? g_strdup(names->str)
                                        : NULL;
    if (*words)
        return WORDS;
    if (strstr(value, "SEARCH"))
        return SEARCHES;
    return g_regex_match_simple("FILE|SPEC|DATA|MODEL", value, 0, 0) ? FILES : NOTHING;
}

static void bash_reply(const char *value) {
    g_autofree char *words = NULL;
    Completes kind = completes(value, &words);
    if (kind == WORDS)
        printf("_fthpo_offer %s", words);
    else
        fputs(kind == FILES      ? "compopt -o default"
              : kind == SEARCHES ? "_fthpo_searches"
                                 : ":",
              stdout);
}

static void bash_command(const Command *command) {
    g_autofree const Option **options = command_options(command);
    printf("    %s)\n        case $previous:$word in\n", command->name);
    for (const Option **each = options; *each; each++) {
        if (!(*each)->value)
            continue;
        printf("        --%s:*", (*each)->name);
        printf((*each)->letter ? " | -%c:*) " : ") ", (*each)->letter);
        bash_reply((*each)->value);
        puts(" ;;");
    }
    fputs("        *:-*) _fthpo_offer", stdout);
    for (const Option **each = options; *each; each++)
        printf(" --%s", (*each)->name);
    fputs(" ;;\n        *) ", stdout);
    bash_reply(command->operands);
    puts(" ;;\n        esac ;;");
}

/* Not compgen -W, which would expand what it is given. */
static void bash_script(void) {
    puts("# bash completion for fthpo\n"
         "_fthpo_offer() {\n"
         "    local each\n"
         "    for each; do [[ $each != \"$word\"* ]] || COMPREPLY+=(\"$(printf %q \"$each\")\"); "
         "done\n"
         "}\n"
         "_fthpo_searches() {\n"
         "    local names\n"
         "    mapfile -t names < <(fthpo completion searches)\n"
         "    _fthpo_offer \"${names[@]}\"\n"
         "}\n"
         "_fthpo() {\n"
         "    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
         "    COMPREPLY=()");
    fputs("    if ((COMP_CWORD == 1)); then\n        ", stdout);
    bash_reply("COMMAND");
    puts(" --help --version\n        return\n    fi\n    case ${COMP_WORDS[1]} in");
    for (const Command *command = commands; command->name; command++)
        bash_command(command);
    puts("    esac\n}\ncomplete -F _fthpo fthpo");
}

/* Frees `text`. */
static void zsh_word(char *text) {
    g_autofree char *quoted = g_shell_quote(text);
    printf(" \\\n            %s", quoted);
    g_free(text);
}

static char *zsh_action(const char *value) {
    static const char *const actions[] = {
        [NOTHING] = " ", [FILES] = "_files", [SEARCHES] = "_fthpo_searches"};
    g_autofree char *words = NULL;
    Completes kind = completes(value, &words);
    return kind == WORDS ? g_strconcat(": :(", words, ")", NULL)
                         : g_strconcat(": :", actions[kind], NULL);
}

static void zsh_command(const Command *command) {
    g_autofree const Option **options = command_options(command);
    g_autofree char *operands = zsh_action(command->operands);
    printf("    %s)\n        _arguments", command->name);
    for (const Option **each = options; *each; each++) {
        g_autofree char *action = (*each)->value ? zsh_action((*each)->value) : g_strdup("");
        zsh_word(g_strdup_printf("*--%s[%s]%s", (*each)->name, (*each)->help, action));
        if ((*each)->letter)
            zsh_word(g_strdup_printf("-%c[%s]%s", (*each)->letter, (*each)->help, action));
    }
    zsh_word(g_strconcat("*", operands, NULL));
    puts(" ;;");
}

static void zsh_script(void) {
    fputs("#compdef fthpo\n"
          "_fthpo_searches() { compadd -- ${(f)\"$(fthpo completion searches)\"} }\n"
          "_fthpo() {\n"
          "    if ((CURRENT == 2)); then\n"
          "        local -a names=(",
          stdout);
    for (const Command *command = commands; command->name; command++)
        zsh_word(g_strconcat(command->name, ":", command->summary, NULL));
    puts(")\n        _describe command names\n        return\n    fi\n"
         "    shift words\n    ((CURRENT--))\n    case $words[1] in");
    for (const Command *command = commands; command->name; command++)
        zsh_command(command);
    puts("    esac\n}\n"
         "if [[ $funcstack[1] == _fthpo ]]; then _fthpo \"$@\"; else compdef _fthpo fthpo; fi");
}

static void list_searches(Screen *screen) {
    g_autofree char *home = home_path(), *path = g_build_filename(home, "searches", NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (*name != '.')
            screen_line(screen, PLAIN, "%s", name);
}

bool completion_command(Invocation *call, Error *error) {
    const char *what = operand(call, 0);
    if (g_str_equal(what, "bash"))
        bash_script();
    else if (g_str_equal(what, "zsh"))
        zsh_script();
    else if (g_str_equal(what, "searches"))
        list_searches(call->out);
    else
        return error_set(error, ERROR_INPUT, "completion takes bash or zsh, not '%s'", what);
    return true;
}

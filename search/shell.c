#include "search/shell.h"

#include <string.h>

enum { MAX_NESTING = 64 };

typedef struct {
    const char *text;
    size_t at, length;
    int depth;
    GQueue delimiters; /* the words after each << of this line, as written */
    ShellScan scan;
} Scanner;

static void pass(Scanner *scanner, size_t bytes, ShellContext context) {
    bytes = MIN(bytes, scanner->length - scanner->at);
    memset(scanner->scan.contexts + scanner->at, context, bytes);
    scanner->at += bytes;
}

static const char *rest(const Scanner *scanner) {
    return scanner->text + scanner->at;
}

static bool looking_at(const Scanner *scanner, const char *start) {
    return strncmp(rest(scanner), start, strlen(start)) == 0;
}

static void scan_code(Scanner *scanner, char closer);

static void scan_arithmetic(Scanner *scanner) {
    pass(scanner, 2, SHELL_LITERAL);
    for (int open = 1; open > 0 && *rest(scanner); pass(scanner, 1, SHELL_LITERAL))
        open += looking_at(scanner, "(") - looking_at(scanner, ")");
}

/* One character, or the whole of an escape or a substitution that starts here. */
static void scan_piece(Scanner *scanner, ShellContext context) {
    if (looking_at(scanner, "\\")) {
        pass(scanner, 1, context);
        pass(scanner, 1, SHELL_LITERAL);
    } else if (looking_at(scanner, "$((")) {
        scan_arithmetic(scanner);
    } else if (looking_at(scanner, "$(")) {
        pass(scanner, 2, context);
        scan_code(scanner, ')');
    } else if (looking_at(scanner, "`")) {
        pass(scanner, 1, context);
        scan_code(scanner, '`');
    } else {
        pass(scanner, 1, context);
    }
}

static void scan_quoted(Scanner *scanner) {
    char quote = *rest(scanner);
    pass(scanner, 1, SHELL_BARE);
    if (quote == '\'')
        pass(scanner, strcspn(rest(scanner), "'"), SHELL_SINGLE_QUOTED);
    while (*rest(scanner) && *rest(scanner) != quote)
        scan_piece(scanner, SHELL_EXPANDED);
    scanner->scan.unclosed |= !*rest(scanner);
    pass(scanner, 1, SHELL_BARE);
}

static void scan_delimiter(Scanner *scanner) {
    pass(scanner, 2 + strspn(rest(scanner) + 2, "- \t"), SHELL_BARE);
    size_t length = strcspn(rest(scanner), " \t\n;&|<>()");
    if (length > 0)
        g_queue_push_tail(&scanner->delimiters, g_strndup(rest(scanner), length));
    pass(scanner, length, SHELL_LITERAL);
}

static void scan_here_document(Scanner *scanner, const char *written) {
    g_autofree char *delimiter = g_shell_unquote(written, NULL);
    bool expands = g_strcmp0(delimiter, written) == 0, closed = false;
    while (*rest(scanner) && !closed) {
        size_t length = strcspn(rest(scanner), "\n"), end = scanner->at + length;
        g_autofree char *line = g_strndup(rest(scanner), length);
        closed = g_strcmp0(line + strspn(line, "\t"), delimiter) == 0;
        while (expands && scanner->at < end)
            scan_piece(scanner, SHELL_EXPANDED);
        pass(scanner, strcspn(rest(scanner), "\n") + 1, SHELL_LITERAL);
    }
}

static void scan_line_end(Scanner *scanner) {
    pass(scanner, 1, SHELL_BARE);
    while (!g_queue_is_empty(&scanner->delimiters)) {
        g_autofree char *written = g_queue_pop_head(&scanner->delimiters);
        scan_here_document(scanner, written);
    }
}

static bool at_word_start(const Scanner *scanner) {
    return scanner->at == 0 || strchr(" \t\n;&|(", scanner->text[scanner->at - 1]);
}

static bool at_closing_word(const Scanner *scanner) {
    static const char *const words[] = {"done", "fi", "esac", "}"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (looking_at(scanner, words[i]) && strchr(" \t\n;&|<>", rest(scanner)[strlen(words[i])]))
            return true;
    return false;
}

/* Not the & of 2>&1 or of &>, nor the | of >|. */
static bool at_separator(const Scanner *scanner) {
    bool redirects = (scanner->at > 0 && strchr("<>", scanner->text[scanner->at - 1])) ||
                     looking_at(scanner, "&>");
    return looking_at(scanner, ";") || (strchr("&|", *rest(scanner)) && !redirects);
}

/* Returns whether it was a pipe. */
static bool scan_separator(Scanner *scanner) {
    bool is_pipe = looking_at(scanner, "|") && !looking_at(scanner, "||");
    pass(scanner, looking_at(scanner, "||") || looking_at(scanner, "|&") ? 2 : 1, SHELL_BARE);
    return is_pipe;
}

static void scan_token(Scanner *scanner) {
    if (looking_at(scanner, "(")) {
        pass(scanner, 1, SHELL_BARE);
        scan_code(scanner, ')');
    } else if (looking_at(scanner, "<<")) {
        scan_delimiter(scanner);
    } else if (strchr("'\"", *rest(scanner))) {
        scan_quoted(scanner);
    } else {
        scan_piece(scanner, SHELL_BARE);
    }
}

static bool at_comment(const Scanner *scanner) {
    return looking_at(scanner, "#") && at_word_start(scanner);
}

/* A backslash that joins two lines counts as a blank too. */
static bool pass_blank(Scanner *scanner) {
    size_t length = looking_at(scanner, "\\\n") ? 2 : strspn(rest(scanner), " \t");
    pass(scanner, length, SHELL_BARE);
    return length > 0;
}

static void scan_command(Scanner *scanner, char closer, bool piped) {
    ShellCommand command = {.start = scanner->at,
                            .piped = piped,
                            .closed = at_closing_word(scanner) || looking_at(scanner, "(")};
    while (*rest(scanner) && *rest(scanner) != closer && !looking_at(scanner, "\n") &&
           !at_separator(scanner) && !at_comment(scanner)) {
        if (pass_blank(scanner))
            continue;
        scan_token(scanner);
        command.end = scanner->at;
    }
    if (scanner->depth == 1)
        g_array_append_val(scanner->scan.commands, command);
}

static void scan_code(Scanner *scanner, char closer) {
    if (++scanner->depth > MAX_NESTING)
        pass(scanner, scanner->length, SHELL_LITERAL);
    for (bool piped = false; *rest(scanner) && *rest(scanner) != closer;) {
        if (looking_at(scanner, "\n")) {
            scan_line_end(scanner);
        } else if (at_comment(scanner)) {
            pass(scanner, strcspn(rest(scanner), "\n"), SHELL_COMMENT);
        } else if (at_separator(scanner)) {
            piped = scan_separator(scanner);
        } else if (!pass_blank(scanner)) {
            scan_command(scanner, closer, piped);
            piped = false;
        }
    }
    pass(scanner, 1, SHELL_BARE);
    scanner->depth--;
}

ShellScan shell_scan(const char *script) {
    Scanner scanner = {.text = script, .length = strlen(script)};
    scanner.scan = (ShellScan){.contexts = g_malloc0(scanner.length + 1),
                               .commands = g_array_new(false, false, sizeof(ShellCommand))};
    scan_code(&scanner, '\0');
    g_queue_clear_full(&scanner.delimiters, g_free);
    return scanner.scan;
}

void shell_scan_clear(ShellScan *scan) {
    g_clear_pointer(&scan->contexts, g_free);
    g_clear_pointer(&scan->commands, g_array_unref);
}

static bool is_shell(const char *word) {
    static const char *const shells[] = {"sh", "bash", "dash", "zsh", NULL};
    const char *slash = strrchr(word, '/');
    return g_strv_contains(shells, slash ? slash + 1 : word);
}

/* The first word after a shell's own options, or NULL. `is_code` says whether -c was among them. */
static Json *shell_operand(const Json *shell, bool *is_code) {
    static const char *const with_file[] = {"--rcfile", "--init-file", NULL};
    Json *word = shell->next;
    for (; word && strspn(word->valuestring, "-+") > 0; word = word->next) {
        const char *option = word->valuestring, *letters = option[1] == '-' ? "" : option;
        *is_code |= strchr(letters, 'c') != NULL;
        if (word->next && (strpbrk(letters, "oO") || g_strv_contains(with_file, option)))
            word = word->next;
    }
    return word;
}

Json *shell_script_in(const Json *command) {
    if (!cJSON_IsArray(command))
        return (Json *)command;
    bool is_code = false;
    Json *word = command->child;
    while (word && !is_code)
        word = is_shell(word->valuestring) ? shell_operand(word, &is_code) : word->next;
    return word;
}

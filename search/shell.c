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

/* The length of a word that closes a compound command here, or 0. */
static size_t closing_word(const Scanner *scanner) {
    static const char *const words[] = {"done", "fi", "esac", "}"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (looking_at(scanner, words[i]) && strchr(" \t\n;&", rest(scanner)[strlen(words[i])]))
            return strlen(words[i]);
    return 0;
}

/* Returns whether arguments could follow what it read. */
static bool scan_token(Scanner *scanner, bool starts_command) {
    if (starts_command && closing_word(scanner)) {
        pass(scanner, closing_word(scanner), SHELL_BARE);
        return false;
    }
    if (looking_at(scanner, "(")) {
        pass(scanner, 1, SHELL_BARE);
        scan_code(scanner, ')');
        return false;
    }
    if (looking_at(scanner, "<<"))
        scan_delimiter(scanner);
    else if (strchr("'\"", *rest(scanner)))
        scan_quoted(scanner);
    else
        scan_piece(scanner, SHELL_BARE);
    return true;
}

static void scan_code(Scanner *scanner, char closer) {
    if (++scanner->depth > MAX_NESTING)
        pass(scanner, scanner->length, SHELL_LITERAL);
    for (bool starts_command = true; *rest(scanner) && *rest(scanner) != closer;) {
        char next = *rest(scanner);
        if (next == '\n') {
            scan_line_end(scanner);
        } else if (next == '#' && at_word_start(scanner)) {
            pass(scanner, strcspn(rest(scanner), "\n"), SHELL_COMMENT);
        } else if (strchr(" \t;&", next)) {
            pass(scanner, 1, SHELL_BARE);
        } else {
            bool open = scan_token(scanner, starts_command);
            scanner->scan.arguments_at = open ? (gssize)scanner->at : -1;
            starts_command = false;
        }
        starts_command |= strchr("\n;&", next) != NULL;
    }
    pass(scanner, 1, SHELL_BARE);
    scanner->depth--;
}

ShellScan shell_scan(const char *script) {
    Scanner scanner = {.text = script, .length = strlen(script)};
    scanner.scan = (ShellScan){.contexts = g_malloc0(scanner.length + 1), .arguments_at = -1};
    scan_code(&scanner, '\0');
    g_queue_clear_full(&scanner.delimiters, g_free);
    return scanner.scan;
}

void shell_scan_clear(ShellScan *scan) {
    g_clear_pointer(&scan->contexts, g_free);
}

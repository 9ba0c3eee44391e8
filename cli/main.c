#include <locale.h>

#include "cli/help.h"

enum { EXIT_FAILED = 1, EXIT_BAD_INPUT = 2 };

static bool dispatch(Invocation *call, char **words, Error *error) {
    static char *const overview[] = {"help", NULL};
    const char *first = words[0] ? words[0] : "--help";
    if (g_str_equal(first, "--version") || g_str_equal(first, "-V")) {
        screen_line(call->out, PLAIN, "fthpo %s", FTHPO_VERSION);
        return true;
    }
    bool asks_help = g_str_equal(first, "--help") || g_str_equal(first, "-h");
    call->exit_status = words[0] ? 0 : EXIT_BAD_INPUT;
    if (!invocation_parse(call, asks_help ? (char **)overview : words, error))
        return false;
    if (!option(call, "help"))
        return call->command->run(call, error);
    help_for(call->out, call->command);
    return true;
}

int main(int argc G_GNUC_UNUSED, char **argv) {
    setlocale(LC_CTYPE, "");
    g_autoptr(Invocation) call = invocation_new();
    Error error = {0};
    bool done = dispatch(call, argv + 1, &error);
    if ((!screen_flush(call->out) || ferror(stdout)) && done)
        done = error_from_errno(&error, "can't write the output");
    if (done)
        return call->exit_status;
    screen_add(call->err, RED, "fthpo: ");
    screen_block(call->err, PLAIN, 0, error.message);
    return error.kind == ERROR_INPUT ? EXIT_BAD_INPUT : EXIT_FAILED;
}

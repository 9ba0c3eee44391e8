#include "cli/help.h"

enum { NAME_WIDTH = 12, OPTION_WIDTH = 22 };

#define TAGLINE "hyperparameter search for fine-tuning transformers"
#define LATEST "Where [SEARCH] is left out, a command that needs one takes the latest."

typedef const char *const Pair[2];

static Pair variables[] = {
    {"FTHPO_HOME", "The state folder; by default ~/.local/state/fthpo"},
    {"FTHPO_URL", "A remote daemon, as in the file url in its home"},
    {"FTHPO_TOKEN", "That daemon's token"},
    {"NO_COLOR", "Turns off colours, bars and sparklines"},
};

static Pair exit_statuses[] = {
    {"0", "Done"},
    {"1", "The search has no result, or an operation failed"},
    {"2", "Bad usage, spec or data"},
    {"130", "Ctrl-C paused the search"},
};

static void heading(Screen *screen, const char *text) {
    screen_end_line(screen);
    screen_line(screen, BOLD, "%s", text);
}

static void entry(Screen *screen, int width, const char *name, const char *text) {
    screen_add(screen, CYAN, "  %-*s", width, name);
    if (screen_width_of(name) > width)
        screen_end_line(screen);
    else
        screen_add(screen, PLAIN, " ");
    screen_prose(screen, PLAIN, width + 3, text);
}

static void overview(Screen *screen) {
    screen_line(screen, PLAIN, "fthpo: " TAGLINE);
    screen_end_line(screen);
    screen_line(screen, PLAIN, "Usage: fthpo COMMAND [OPTIONS], or fthpo --version");
    for (const Command *command = commands; command->name; command++) {
        if (command->group)
            heading(screen, command->group);
        entry(screen, NAME_WIDTH, command->name, command->summary);
    }
    heading(screen, "Examples");
    screen_block(screen, PLAIN, 2, commands[0].examples);
    screen_end_line(screen);
    screen_prose(screen, PLAIN, 0, "`fthpo COMMAND --help` gives its options and examples.");
}

void help_for(Screen *screen, const Command *command) {
    g_autofree char *usage = command_usage(command);
    g_autofree char *about = g_strconcat(command->summary, ". ", command->details, NULL);
    g_autofree const Option **options = command_options(command);
    screen_line(screen, PLAIN, "Usage: %s", usage);
    screen_end_line(screen);
    screen_prose(screen, PLAIN, 0, about);
    if (g_str_has_prefix(command->operands, "[SEARCH]") && !g_str_equal(command->name, "status"))
        screen_prose(screen, PLAIN, 0, "SEARCH is by default the latest.");
    heading(screen, "Options");
    for (const Option **each = options; *each; each++) {
        g_autofree char *name = option_usage(*each);
        entry(screen, OPTION_WIDTH, name, (*each)->help);
    }
    heading(screen, "Examples");
    screen_block(screen, PLAIN, 2, command->examples);
}

/* Prints the request, then the text with what roff would change escaped. */
static void roff(const char *request, const char *text) {
    g_autoptr(GString) escaped = g_string_new(text);
    g_string_replace(escaped, "-", "\\-", 0);
    g_string_replace(escaped, "'", "\\(aq", 0);
    g_string_replace(escaped, "`", "\\(ga", 0);
    g_string_replace(escaped, "~", "\\(ti", 0);
    printf("%s%s\n", request, escaped->str);
}

static void man_entry(const char *name, const char *text) {
    roff(".TP\n.B ", name);
    roff("", text);
}

static void man_command(const Command *command) {
    g_autofree char *usage = command_usage(command);
    g_autofree char *about = g_strconcat(command->summary, ".\n", command->details, NULL);
    g_autofree const Option **options = command_options(command);
    roff(".SS ", usage);
    roff("", about);
    for (const Option **each = options; each[1]; each++) { /* the last is --help */
        g_autofree char *name = option_usage(*each);
        man_entry(name, (*each)->help);
    }
    roff(".PP\n.RS\n.EX\n", command->examples);
    puts(".EE\n.RE");
}

static void man_section(const char *title, Pair *pairs, size_t count) {
    roff(".SH ", title);
    for (size_t i = 0; i < count; i++)
        man_entry(pairs[i][0], pairs[i][1]);
}

static void man_page(void) {
    puts(".TH FTHPO 1 \"\" \"fthpo " FTHPO_VERSION "\"");
    roff(".SH NAME\n", "fthpo - " TAGLINE);
    roff(".SH SYNOPSIS\n.B fthpo\n", "COMMAND [OPTIONS]");
    roff(".SH DESCRIPTION\n",
         "fthpo runs a search's trials on this machine's GPUs and cores, or on a Slurm cluster, "
         "and ranks them. A daemon does the work, and any command starts one when none is "
         "running.\n" LATEST "\nEvery command takes --help.");
    puts(".SH COMMANDS");
    for (const Command *command = commands; command->name; command++)
        man_command(command);
    man_section("ENVIRONMENT", variables, G_N_ELEMENTS(variables));
    man_section("EXIT STATUS", exit_statuses, G_N_ELEMENTS(exit_statuses));
}

bool help_command(Invocation *call, Error *error) {
    const Command *command = operand(call, 0) ? command_named(operand(call, 0), error) : NULL;
    if (operand(call, 0) && !command)
        return false;
    if (option(call, "man"))
        man_page();
    else if (command)
        help_for(call->out, command);
    else
        overview(call->out);
    return true;
}

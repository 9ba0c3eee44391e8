#include "cli/commands.h"

#include <string.h>

#include "cli/completion.h"
#include "cli/control.h"
#include "cli/export.h"
#include "cli/help.h"
#include "cli/init.h"
#include "cli/logs.h"
#include "cli/open.h"
#include "cli/programs.h"
#include "cli/run.h"
#include "cli/status.h"
#include "cli/suggest.h"

static const Option options[] = {
    {"set", "KEY=VALUE", "Override a key of the spec with a YAML value; may be repeated"},
    {"name", "NAME", "The search's name"},
    {"trials", "N", "How many trials in all"},
    {"objective", "METRIC", "The metric that ranks the trials"},
    {"direction", "minimize|maximize", "For an objective whose name doesn't settle it"},
    {"space", "NAME=RANGE",
     "A parameter to search: loguniform(A,B), uniform(A,B), int(A,B) or choice(A,B,...); "
     "may be repeated"},
    {"model", "MODEL", "A Hugging Face Hub name, a folder, or scratch"},
    {"train", "FILE", "The training data"},
    {"validation", "FILE", "The data that ranks the trials; by default a tenth of --train"},
    {"test", "FILE", "Held-out data, scored once with the winner"},
    {"text", "COLUMNS", "The text's column, or two with a comma between them"},
    {"label", "COLUMNS", "The label's column, or several 0/1 columns"},
    {"target", "COLUMN", "The output text's column, for a text-to-text model"},
    {"watch", NULL, "Keep the view up to date until Ctrl-C", 'w'},
    {"top", "N", "Show the best N trials, in place of as many as fit", 'n'},
    {"follow", NULL, "Keep printing until the trial stops", 'f'},
    {"raw", NULL, "Keep the escape sequences and binary bytes"},
    {"format", "csv|json|html", "By default from the name of --output, or csv"},
    {"output", "FILE", "The file to write; - is the standard output", 'o'},
    {"print", NULL, "Print the link, and start no browser"},
    {"listen", "HOST:PORT", "Where to listen (127.0.0.1:7878); port 0 takes a free one"},
    {"gpus", "LIST", "The GPUs to use, such as 0,1"},
    {"slots", "N", "The most trials at once, in place of the core count"},
    {"advertise", "URL", "The address at which a cluster's nodes reach this daemon"},
    {"cert", "FILE", "A TLS certificate; off loopback, the daemon otherwise makes its own"},
    {"key", "FILE", "The certificate's private key"},
    {"man", NULL, "Print the man page's source"},
    {"json", NULL, "Print what the API returns"},
    {"help", NULL, "Show this help", 'h'},
};

#define SPEC_OPTIONS                                                                               \
    "set name trials objective direction space model train validation test text label target json"

const Command commands[] = {
    {.group = "Start a search",
     .name = "run",
     .operands = "[SPEC]",
     .options = SPEC_OPTIONS,
     .takes_program = true,
     .summary = "Run a search, show its progress, and end with the ranking",
     .details = "SPEC is a YAML or JSON file, or - for the standard input. Without one, give "
                "--model and its data, or --space and your own command after --. Ctrl-C pauses "
                "the search; a lost terminal leaves it running.",
     .examples = "fthpo run nli.yaml\n"
                 "fthpo run nli.yaml --trials 40 --set finetune.max_length=128\n"
                 "fthpo run --model bert-base-uncased --train train.csv "
                 "--text premise,hypothesis --label label\n"
                 "fthpo run " COMMAND_SEARCH_EXAMPLE,
     .run = run_command},
    {.name = "submit",
     .operands = "[SPEC]",
     .options = SPEC_OPTIONS,
     .takes_program = true,
     .summary = "Start a search in the background, and print its name",
     .details = "Takes what run takes, and returns once the data and the model are accepted.",
     .examples = "name=$(fthpo submit nli.yaml)",
     .run = submit_command},
    {.name = "check",
     .operands = "[SPEC]",
     .options = SPEC_OPTIONS,
     .takes_program = true,
     .summary = "Validate a spec, its data and its model, and run nothing",
     .details = "Takes what run takes. It downloads a model's description, but not its weights.",
     .examples = "fthpo check nli.yaml",
     .run = check_command},
    {.name = "init",
     .operands = "DATA",
     .options = "output model text label target",
     .summary = "Write a commented spec for a data file",
     .details = "Chooses the text and label columns from their names and contents, and says which "
                "it took. The spec goes to search.yaml, and never replaces a file.",
     .examples = "fthpo init train.csv\n"
                 "fthpo init reviews.jsonl --label stars --model roberta-base -o reviews.yaml",
     .run = init_command},

    {.group = "Follow it",
     .name = "status",
     .operands = "[SEARCH]",
     .options = "watch top json",
     .summary = "List the searches and devices, or rank one search's trials",
     .details = "With a search, it also shows the running trials, the warnings and the failures.",
     .examples = "fthpo status\nfthpo status nli --watch",
     .run = status_command},
    {.name = "wait",
     .operands = "[SEARCH]",
     .options = "json",
     .summary = "Show a search's progress until it ends",
     .details = "Ends as run does, but Ctrl-C leaves the search running.",
     .examples = "fthpo wait nli && fthpo best nli",
     .run = wait_command},
    {.name = "open",
     .operands = "[SEARCH]",
     .options = "print",
     .summary = "Open the progress page in a browser",
     .details = "Also prints a link that logs in, and over SSH the tunnel that it needs. The link "
                "holds a login, so whoever has it can run commands as you.",
     .examples = "fthpo open\nfthpo open nli --print",
     .run = open_command},
    {.name = "show",
     .operands = "[SEARCH] TRIAL",
     .options = "json",
     .summary = "Show one trial's parameters, epochs and traceback",
     .details = "TRIAL is a number, or best.",
     .examples = "fthpo show nli 3\nfthpo show best",
     .run = show_command},
    {.name = "logs",
     .operands = "[SEARCH] TRIAL",
     .options = "follow raw json",
     .summary = "Print one trial's output",
     .details = "TRIAL is a number, or best. Trial 0 is the preparation of the data and the model. "
                "The API gives a log as plain text, so --json does too.",
     .examples = "fthpo logs nli 3 -f",
     .run = logs_command},

    {.group = "Use the result",
     .name = "best",
     .operands = "[SEARCH]",
     .options = "json",
     .summary = "Show the winner's parameters, score and model folder",
     .details = "While the search runs, this is the best trial so far.",
     .examples = "fthpo best nli\nfthpo best nli --json | jq -r .model_dir",
     .run = best_command},
    {.name = "export",
     .operands = "[SEARCH]",
     .options = "format output json",
     .summary = "Write every trial as CSV or JSON, or the page as one HTML file",
     .details = "The best trial comes first. The HTML file needs no daemon, and holds no token.",
     .examples = "fthpo export nli --format csv > nli.csv\nfthpo export nli -o nli.html",
     .run = export_command},
    {.name = "rerun",
     .operands = "[SEARCH] TRIAL",
     .options = "",
     .summary = "Run one trial again in the foreground, and compare its metrics",
     .details = "The trial gets the same parameters, seed, working folder and environment. It "
                "runs outside the scheduler, and the search doesn't change.",
     .examples = "fthpo rerun nli 3",
     .run = rerun_command},

    {.group = "Steer it",
     .name = "pause",
     .operands = "[SEARCH]",
     .options = "json",
     .summary = "Start no more trials until resume",
     .details = "Running trials that can pause do so at their next report; the others run to "
                "their end.",
     .examples = "fthpo pause nli",
     .run = pause_command},
    {.name = "resume",
     .operands = "[SEARCH]",
     .options = "trials json",
     .summary = "Carry on a paused search, or extend a finished one",
     .details = "The sampler keeps all that it has learned.",
     .examples = "fthpo resume nli\nfthpo resume nli --trials 40",
     .run = resume_command},
    {.name = "cancel",
     .operands = "[SEARCH]",
     .options = "json",
     .summary = "End a search and its running trials",
     .details = "The results so far are kept.",
     .examples = "fthpo cancel nli",
     .run = cancel_command},
    {.name = "rm",
     .operands = "SEARCH...",
     .options = "",
     .summary = "Delete searches, with their logs and models",
     .details = "A running search must be cancelled or paused first. This is the one command that "
                "never takes the latest search by default.",
     .examples = "fthpo rm nli nli-2",
     .run = rm_command},

    {.group = "The daemon and the shell",
     .name = "serve",
     .operands = "",
     .options = "listen gpus slots advertise cert key",
     .summary = "Run the daemon in the foreground",
     .details = "Only needed for these options: any command starts a daemon when none is running.",
     .examples = "fthpo serve --gpus 0,1 --slots 4",
     .run = serve_command},
    {.name = "shutdown",
     .operands = "",
     .options = "",
     .summary = "Stop the daemon",
     .details = "Running trials go on, and the next daemon adopts them.",
     .examples = "fthpo shutdown",
     .run = shutdown_command},
    {.name = "completion",
     .operands = "bash|zsh|searches",
     .options = "",
     .summary = "Print a shell's completion script",
     .details = "An installed fthpo has these in place already. The scripts get the names of the "
                "searches from `fthpo completion searches`, which starts no daemon.",
     .examples = "source <(fthpo completion bash)",
     .run = completion_command},
    {.name = "help",
     .operands = "[COMMAND]",
     .options = "man",
     .summary = "Explain a command",
     .details = "The same as `fthpo COMMAND --help`.",
     .examples = "fthpo help run",
     .run = help_command},
    {0},
};

/* What other tools call ours. */
static const char *synonym_of(const char *name) {
    static const char *const synonyms[][2] = {{"list|ls|ps|top|watch", "status"},
                                              {"stop|kill|abort", "cancel"},
                                              {"delete|remove", "rm"},
                                              {"start|train|tune|search|sweep|agent", "run"},
                                              {"dashboard|ui", "open"},
                                              {"version", "--version"}};
    for (size_t i = 0; i < G_N_ELEMENTS(synonyms); i++) {
        g_auto(GStrv) words = g_strsplit(synonyms[i][0], "|", -1);
        if (g_strv_contains((const char *const *)words, name))
            return synonyms[i][1];
    }
    return NULL;
}

const Command *command_named(const char *name, Error *error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const Command *command = commands; command->name; command++) {
        if (g_str_equal(command->name, name))
            return command;
        g_ptr_array_add(names, (char *)command->name);
    }
    error_set(error, ERROR_INPUT, "there is no command '%s'", name);
    if (*name == '-')
        error_append(error, "; options go after the command, as in `fthpo status --json`");
    else if (synonym_of(name))
        error_append(error, "; did you mean %s?", synonym_of(name));
    else if (g_file_test(name, G_FILE_TEST_IS_REGULAR))
        error_append(error, "; did you mean `fthpo run %s`?", name);
    else if (!suggest(error, name, names))
        error_append(error, "; `fthpo --help` lists them");
    return NULL;
}

const Option **command_options(const Command *command) {
    g_autofree char *all = g_strconcat(command->options, " help", NULL);
    g_auto(GStrv) names = g_strsplit(all, " ", -1);
    const Option **found = g_new0(const Option *, G_N_ELEMENTS(options) + 1), **next = found;
    for (char **name = names; *name; name++)
        for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
            if (g_str_equal(options[i].name, *name))
                *next++ = &options[i];
    return found;
}

char *command_usage(const Command *command) {
    return g_strconcat("fthpo ", command->name, *command->operands ? " " : "", command->operands,
                       *command->options ? " [OPTIONS]" : "",
                       command->takes_program ? " [-- COMMAND...]" : "", NULL);
}

char *option_usage(const Option *option) {
    char letter[] = {'-', option->letter, ',', ' ', '\0'};
    return g_strconcat(option->letter ? letter : "", "--", option->name, option->value ? " " : "",
                       option->value, NULL);
}

char **choices_in(const char *value) {
    return value && strchr(value, '|') ? g_strsplit(value, "|", -1) : NULL;
}

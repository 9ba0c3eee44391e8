/* fthpo-daemon, which `fthpo serve` becomes. */
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

#include "scheduler/edge/daemon.h"
#include "search/spec.h"
#include "web/http.h"

enum {
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_ALREADY_RUNNING = 3,
    MOST_SLOTS = 10000,
    SPARE_FILES = 256
};

static bool read_options(int argc, char **argv, DaemonOptions *options, Error *error) {
    const GOptionEntry entries[] = {
        {"listen", 0, 0, G_OPTION_ARG_FILENAME, &options->listen},
        {"advertise", 0, 0, G_OPTION_ARG_FILENAME, &options->advertise},
        {"gpus", 0, 0, G_OPTION_ARG_FILENAME, &options->gpus},
        {"slots", 0, 0, G_OPTION_ARG_INT, &options->slots},
        {"cert", 0, 0, G_OPTION_ARG_FILENAME, &options->certificate},
        {"key", 0, 0, G_OPTION_ARG_FILENAME, &options->key},
        {"on-demand", 0, 0, G_OPTION_ARG_NONE, &options->on_demand},
        {NULL},
    };
    g_autoptr(GOptionContext) parser = g_option_context_new(NULL);
    GError *cause = NULL;
    options->slots = G_MININT;
    g_option_context_set_help_enabled(parser, false);
    g_option_context_add_main_entries(parser, entries, NULL);
    if (!g_option_context_parse(parser, &argc, &argv, &cause))
        return error_from_glib(error, ERROR_INPUT, cause);
    if (options->slots != G_MININT && (options->slots < 1 || options->slots > MOST_SLOTS))
        return error_set(error, ERROR_INPUT, "--slots is a whole number from 1 to %d", MOST_SLOTS);
    options->slots = MAX(options->slots, 0);
    if (!options->certificate != !options->key)
        return error_set(error, ERROR_INPUT, "--cert and --key go together; give both");
    return true;
}

static void allow_every_connection(void) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur =
            MAX(files.rlim_cur, MIN(files.rlim_max, HTTP_MOST_CONNECTIONS + SPARE_FILES));
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

/* The build installs this, for editors. */
static int print_spec_schema(void) {
    g_autoptr(Json) schema = spec_schema();
    g_autofree char *text = json_print_indented(schema);
    return puts(text) < 0 ? EXIT_FAILED : 0;
}

int main(int argc, char **argv) {
    if (argc == 2 && g_str_equal(argv[1], "--print-spec-schema"))
        return print_spec_schema();
    DaemonOptions options = {0};
    Error error;
    /* A closed socket or a file-size limit is then an error that the caller sees. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    allow_every_connection();
    bool served = read_options(argc, argv, &options, &error) && daemon_run(&options, &error);
    char *texts[] = {options.listen, options.advertise, options.gpus, options.certificate,
                     options.key};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    if (served)
        return 0;
    fprintf(stderr, "fthpo: %s\n", error.message);
    if (error.kind == ERROR_CONFLICT && options.on_demand)
        return EXIT_ALREADY_RUNNING;
    return error.kind == ERROR_INPUT ? EXIT_USAGE : EXIT_FAILED;
}

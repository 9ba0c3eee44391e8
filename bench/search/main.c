/* Replays searches, and prints one JSON line for each: the problem, the seed, and the regret after
 * each epoch. report.py turns such lines into tables and a plot. */
#include <math.h>
#include <stdio.h>

#include "bench/search/problem.h"

typedef struct {
    const char *set, *only, *label;
    int seeds, first_seed, slots, epochs, trials;
    const Json *overrides;
} Options;

static Spec *problem_spec(const Problem *problem, const Options *options, int seed, Error *error) {
    g_autofree char *space = json_print(problem->space);
    int trials = options->trials || problem->curves.epochs > 1 ? options->trials : 50;
    g_autofree char *budget =
        trials ? g_strdup_printf("trials: %d", trials) : g_strdup("total_epochs: 200");
    g_autofree char *text = g_strdup_printf(
        "{external: true, resumable: true, epochs: %d, %s, seed: %d, space: %s,"
        " objective: {metric: value, direction: %s}}",
        problem->curves.epochs, budget, seed, space, problem->maximize ? "maximize" : "minimize");
    return spec_parse(&(SpecSource){.text = text, .length = -1, .overrides = options->overrides},
                      error);
}

static void print_run(const Problem *problem, const Options *options, int seed,
                      const Replay *replay) {
    g_autoptr(Json) run = json_object();
    json_set_string(run, "method", options->label);
    json_set_string(run, "problem", problem->name);
    json_set_number(run, "slots", options->slots);
    json_set_number(run, "seed", seed);
    json_set_number(run, "trials", options->trials);
    json_set_number(run, "epochs", problem->curves.epochs);
    json_set_number(run, "pauses", replay->pauses);
    Json *regrets = json_add(run, "regret", json_array());
    double best = NAN;
    for (guint i = 0; i < replay->seen->len; i++) {
        best = (problem->maximize ? fmax : fmin)(best, g_array_index(replay->seen, double, i));
        json_push(regrets, cJSON_CreateNumber(problem_regret(problem, best)));
    }
    g_autofree char *line = json_print(run);
    puts(line);
}

static bool run_problem(const Problem *problem, const Options *options, Error *error) {
    for (int seed = options->first_seed; seed < options->first_seed + options->seeds; seed++) {
        /* Tables that share a space would otherwise share their luck. */
        int own_seed = seed + 1000 * (int)(g_str_hash(problem->name) % 100000);
        g_autoptr(Spec) spec = problem_spec(problem, options, own_seed, error);
        if (!spec)
            return false;
        g_auto(Replay) replay = replay_run(spec, &problem->curves, options->slots);
        print_run(problem, options, seed, &replay);
    }
    return true;
}

static bool run_all(const Options *options, Error *error) {
    g_autoptr(GPtrArray) problems = problems_new();
    bool is_folder = g_file_test(options->set, G_FILE_TEST_IS_DIR);
    if (g_str_equal(options->set, "synthetic"))
        problems_add_synthetic(problems);
    else if (is_folder ? !problems_add_tables(problems, options->set, options->epochs, error)
                       : !problems_add_functions(problems, options->set, error))
        return false;
    for (guint i = 0; i < problems->len; i++) {
        const Problem *problem = problems->pdata[i];
        if (g_regex_match_simple(options->only, problem->name, 0, 0) &&
            !run_problem(problem, options, error))
            return false;
    }
    return true;
}

int main(int argc, char **argv) {
    Options options = {.only = "", .label = "fthpo auto", .seeds = 30, .slots = 1, .epochs = 10};
    const GOptionEntry entries[] = {
        {"seeds", 0, 0, G_OPTION_ARG_INT, &options.seeds, "How many seeds (30)", "N"},
        {"first-seed", 0, 0, G_OPTION_ARG_INT, &options.first_seed, "The first of them (0)", "N"},
        {"slots", 0, 0, G_OPTION_ARG_INT, &options.slots, "Trials at once (1)", "N"},
        {"trials", 0, 0, G_OPTION_ARG_INT, &options.trials, "A budget of trials, not 200 epochs",
         "N"},
        {"epochs", 0, 0, G_OPTION_ARG_INT, &options.epochs, "Points kept of a table's curves (10)",
         "N"},
        {"only", 0, 0, G_OPTION_ARG_STRING, &options.only, "Only problems that match", "PATTERN"},
        {"label", 0, 0, G_OPTION_ARG_STRING, &options.label, "The method's name", "TEXT"},
        {NULL}};
    g_autoptr(GOptionContext) usage =
        g_option_context_new("FOLDER|functions.json|synthetic [KEY=VALUE...]");
    g_option_context_add_main_entries(usage, entries, NULL);
    if (!g_option_context_parse(usage, &argc, &argv, NULL) || argc < 2 || options.slots < 1) {
        g_autofree char *help = g_option_context_get_help(usage, true, NULL);
        fputs(help, stderr);
        return 2;
    }
    g_autoptr(Json) overrides = cJSON_CreateStringArray((const char *const *)argv + 2, argc - 2);
    options.set = argv[1];
    options.overrides = overrides;
    Error error;
    if (run_all(&options, &error))
        return 0;
    fprintf(stderr, "%s\n", error.message);
    return 1;
}

#include "tests/cli/searches.h"

void write_grid(const char *name, const char *script, const char *more) {
    write_text(test_format("%s.sh", name), script);
    write_text(test_format("%s.yaml", name),
               test_format("objective: loss\nsampler: grid\nearly_stopping: none\nparallel: 1\n"
                           "space: {x: {choice: [1, 2, 3]}}\ncommand: [sh, %s.sh, '{{x}}']\n%s\n",
                           name, more));
}

void run_grid(const char *name) {
    write_grid(name, "echo training $1\necho fthpo: loss=$(($1 + 1))\necho fthpo: loss=$1\n", "");
    run_ok("fthpo run %s.yaml", name);
}

void write_held_grid(const char *name) {
    write_grid(name,
               "echo fthpo: loss=9\nuntil [ -e go ]; do sleep 0.02; done\n"
               "echo fthpo: loss=$1\necho last words\n",
               "");
}

Json *search_named(const char *name) {
    return parse_json(run_ok("fthpo status %s --json", name));
}

const char *state_of(const char *name) {
    return json_string(search_named(name), "state", "");
}

bool has_result(const char *name) {
    return run_shell("fthpo best %s", name).status == 0;
}

int trial_with(const char *name, int x) {
    JSON_EACH (trial, parse_json(run_ok("fthpo export %s --json", name)))
        if (json_int(json_get(trial, "params"), "x", 0) == x)
            return (int)json_int(trial, "number", 0);
    ck_abort_msg("no trial has x = %d", x);
}

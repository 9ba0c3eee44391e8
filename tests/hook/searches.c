#include "tests/hook/searches.h"

bool use_python(const char *environment) {
    const char *python = test_python(environment);
    if (!python)
        return false;
    const char *folder = test_keep(g_path_get_dirname(python), g_free);
    put_first_on_path(folder);
    g_setenv("HF_HOME", scratch_path("hub"), true);
    g_setenv("HF_HUB_OFFLINE", "1", true);
    g_setenv("OMP_NUM_THREADS", "1", true);
    run_ok("cp '%s'/*.py .", source_path("tests/hook/scripts"));
    return true;
}

const char *run_spec_file(const char *words, int status) {
    Ran ran =
        run_shell("fthpo run %s --set name=s --set parallel=1 --set resources.gpus=0 2>&1", words);
    ck_assert_msg(ran.status == status, "status %d: %.3000s", ran.status, ran.out);
    return ran.out;
}

const char *run_spec(const char *spec, int status) {
    write_text("s.yaml", spec);
    return run_spec_file("s.yaml", status);
}

const Json *search_json(void) {
    return parse_json(run_ok("fthpo status s --json"));
}

const Json *trial_json(int number) {
    return parse_json(run_ok("fthpo show s %d --json", number));
}

const char *trial_log(int number) {
    return run_ok("fthpo logs s %d", number);
}

const char *trial_epochs(int number) {
    GString *epochs = g_string_new(NULL);
    JSON_EACH (report, json_get(trial_json(number), "epochs"))
        g_string_append_printf(epochs, "%s%g", epochs->len ? " " : "",
                               json_number(report, "epoch", -1));
    return kept_text(epochs);
}

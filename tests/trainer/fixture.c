#include "tests/trainer/fixture.h"

#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/files.h"

const char *reference_path(const char *name) {
    return source_path(test_format("tests/reference/models/%s", name));
}

bool use_cuda_stand_in(void) {
    const char *module = build_path("tests/cuda/cuda-stand-in.so");
    if (!g_file_test(module, G_FILE_TEST_EXISTS)) {
        test_skip("the CUDA stand-in is not built");
        return false;
    }
    return g_setenv("FTHPO_CUDA_MODULE", module, TRUE) &&
           g_setenv("CUDA_VISIBLE_DEVICES", "0", TRUE);
}

void prepare_settings(const Json *settings, const char *model, const char *rows) {
    Json *request = parse_json("{\"space\": {}, \"seed\": 42, \"weights\": true}");
    Json *all = json_set(request, "settings", json_object());
    json_set_string(request, "workdir", scratch_path("."));
    json_set_string(all, "model", model);
    json_set_string(all, "train", rows);
    json_set_string(all, "validation", rows);
    json_set_string(all, "test", rows);
    json_set_bool(all, "bf16", false);
    json_merge(all, settings);
    run_ok("rm -rf search");
    write_text("search/finetune.json", json_text(request));
    run_ok("fthpo-trainer prepare search");
}

void prepare_tiny(const char *model, const char *members) {
    Json *settings = parse_json("{\"learning_rate\": 0.005, \"per_device_train_batch_size\": 4}");
    json_merge(settings, parse_json(test_format("{%s}", members)));
    prepare_settings(settings, reference_path(model), reference_path("rows.jsonl"));
}

static int listen_at(const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path, path, sizeof address.sun_path);
    unlink(path);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert_int_eq(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
    ck_assert_int_eq(listen(listener, 1), 0);
    return listener;
}

static GPid spawn(const Attempt *attempt) {
    g_setenv("FTHPO_PARAMS", test_format("{%s}", attempt->params ? attempt->params : ""), TRUE);
    const char *command = test_format(
        "mkdir -p %s; export FTHPO_TRIAL_DIR=%s FTHPO_SOCKET=socket FTHPO_THREADS=1; ulimit -c 0; "
        "exec env %s fthpo-trainer train search 2>/dev/null",
        attempt->dir, attempt->dir, attempt->prefix ? attempt->prefix : "");
    GPid child;
    ck_assert(g_spawn_async(NULL, (char *[]){"/bin/sh", "-c", (char *)command, NULL}, NULL,
                            G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &child, NULL));
    return child;
}

static void answer(int connection, GPid child, char verdict) {
    char action = g_ascii_tolower(verdict);
    const char *line =
        test_format("{\"action\": \"%s\", \"keep\": %s, \"checkpoint\": %s}\n",
                    action == 's'   ? "stop"
                    : action == 'p' ? "pause"
                                    : "continue",
                    action != verdict ? "true" : "false", action == 'w' ? "true" : "false");
    if (verdict == 'X')
        kill(child, SIGSEGV);
    else
        ck_assert(write_all(connection, line, strlen(line)));
}

static bool record(Outcome *outcome, const Json *message) {
    const char *type = json_string(message, "type", "");
    json_merge(outcome->facts, json_get(message, "facts"));
    outcome->checkpoint_epoch = json_number(message, "checkpoint_epoch", outcome->checkpoint_epoch);
    if (g_str_equal(type, "failure"))
        json_merge(outcome->failure, message);
    if (g_str_equal(type, "progress"))
        json_push(outcome->progress, json_copy(message));
    return g_str_equal(type, "report") && json_push(outcome->reports, json_copy(message));
}

static void converse(int listener, GPid child, const char *verdicts, Outcome *outcome) {
    ck_assert_msg(poll(&(struct pollfd){listener, POLLIN}, 1, 60000) == 1,
                  "the trainer never connected");
    FILE *lines = fdopen(accept(listener, NULL, NULL), "r");
    g_autofree char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, lines) > 0;)
        if (record(outcome, parse_json(line)))
            answer(fileno(lines), child, verdicts && *verdicts ? *verdicts++ : 'C');
    fclose(lines);
}

Outcome attempt_run(Attempt attempt) {
    Outcome outcome = {0, parse_json("[]"), parse_json("[]"), parse_json("{}"), parse_json("{}")};
    int listener = listen_at("socket"), status;
    GPid child = spawn(&attempt);
    converse(listener, child, attempt.verdicts, &outcome);
    close(listener);
    waitpid(child, &status, 0);
    outcome.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return outcome;
}

Outcome attempt_ok(Attempt attempt) {
    Outcome outcome = attempt_run(attempt);
    ck_assert_msg(outcome.status == 0 && !json_first(outcome.failure), "status %d: %s\n%s",
                  outcome.status, json_string(outcome.failure, "message", ""),
                  json_string(outcome.failure, "traceback", ""));
    return outcome;
}

int report_count(const Outcome *outcome) {
    return cJSON_GetArraySize(outcome->reports);
}

const Json *report_at(const Outcome *outcome, int index) {
    ck_assert_int_lt(index, report_count(outcome));
    return cJSON_GetArrayItem(outcome->reports, index);
}

double metric_at(const Outcome *outcome, int index, const char *name) {
    return json_number(json_get(report_at(outcome, index), "metrics"), name, NAN);
}

const Json *score_on_cpu(const char *dir) {
    const char *notes = run_ok("CUDA_VISIBLE_DEVICES= FTHPO_THREADS=1 FTHPO_MODEL_DIR=%s/model "
                               "fthpo-trainer score search | tail -1",
                               dir);
    return json_get(json_get(parse_json(notes), "facts"), "test");
}

bool same_weights(const char *dir, const char *other_dir) {
    Ran ran =
        run_shell("cmp %s/model/model.safetensors %s/model/model.safetensors", dir, other_dir);
    ck_assert_msg(ran.status < 2, "%s", ran.err);
    return ran.status == 0;
}

double largest_difference(const float *a, const float *b, size_t count) {
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        double difference = fabs((double)a[i] - b[i]);
        largest = isnan(difference) ? INFINITY : fmax(largest, difference);
    }
    return largest;
}

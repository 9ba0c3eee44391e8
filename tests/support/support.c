#include "tests/support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/files.h"
#include "tests/support/processes.h"

enum { TEST_TIMEOUT_S = 280 };

typedef struct {
    void *memory;
    GDestroyNotify release;
} Kept;

static GArray *kept;
static char *scratch;

static void enter_scratch(void) {
    kept = g_array_new(false, false, sizeof(Kept));
    scratch = g_strdup_printf("%s/test-XXXXXX", g_getenv("FTHPO_TEST_ROOT"));
    ck_assert(g_mkdtemp(scratch) && chdir(scratch) == 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    g_setenv("FTHPO_HOME", scratch_path("home"), true);
    put_first_on_path(BUILD_DIR);
    g_unsetenv("FTHPO_URL");
    g_unsetenv("FTHPO_TOKEN");
}

static void leave_scratch(void) {
    end_descendants();
    for (guint i = kept->len; i-- > 0;)
        g_array_index(kept, Kept, i).release(g_array_index(kept, Kept, i).memory);
    g_array_unref(kept);
    g_free(scratch);
}

TCase *test_case(Suite *suite, const char *name) {
    TCase *tests = tcase_create(name);
    tcase_add_checked_fixture(tests, enter_scratch, leave_scratch);
    tcase_set_timeout(tests, TEST_TIMEOUT_S);
    suite_add_tcase(suite, tests);
    return tests;
}

void test_skip(const char *reason) {
    printf("SKIPPED %s: %s\n", tcase_name(), reason);
    fflush(stdout);
}

void *test_keep(void *memory, GDestroyNotify release) {
    Kept entry = {memory, release};
    if (memory)
        g_array_append_val(kept, entry);
    return memory;
}

const char *test_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return test_keep(text, g_free);
}

const char *kept_text(GString *text) {
    return test_keep(g_string_free(text, false), g_free);
}

const char *json_text(const Json *value) {
    return value ? test_keep(json_print(value), g_free) : "nothing";
}

const char *source_path(const char *relative) {
    return test_format("%s/%s", SOURCE_DIR, relative);
}

const char *build_path(const char *relative) {
    return test_format("%s/%s", BUILD_DIR, relative);
}

const char *scratch_path(const char *relative) {
    return test_format("%s/%s", scratch, relative);
}

static const char *present_or_skip(const char *path, const char *reason) {
    if (exists(path))
        return path;
    test_skip(reason);
    return NULL;
}

const char *shared_data_path(const char *relative) {
    return present_or_skip(test_format("%s/../shared/data/%s", SOURCE_DIR, relative),
                           test_format("needs ../shared/data/%s", relative));
}

const char *test_python(const char *environment) {
    return present_or_skip(
        test_format("%s/fthpo-dev/%s/bin/python", g_get_user_cache_dir(), environment),
        "needs scripts/setup-python");
}

bool has_program(const char *name) {
    g_autofree char *path = g_find_program_in_path(name);
    if (!path)
        test_skip(test_format("%s is not installed", name));
    return path != NULL;
}

void put_first_on_path(const char *folder) {
    g_setenv("PATH", test_format("%s:%s", folder, g_getenv("PATH")), true);
}

bool exists(const char *path) {
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

void write_text(const char *path, const char *text) {
    Error error;
    assert_ok(folder_make(test_keep(g_path_get_dirname(path), g_free), &error), error);
    ck_assert(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0700, NULL));
}

const char *read_text(const char *path) {
    Error error;
    char *text = file_read(path, NULL, &error);
    assert_ok(text, error);
    return test_keep(text, g_free);
}

Json *parse_json(const char *text) {
    Error error;
    Json *value = json_parse(text, -1, &error);
    ck_assert_msg(value, "%s in: %.2000s", error.message, text);
    return test_keep(value, (GDestroyNotify)cJSON_Delete);
}

int occurrences(const char *text, const char *part) {
    int count = 0;
    for (const char *at = strstr(text, part); at; at = strstr(at + 1, part))
        count++;
    return count;
}

static int shell_status(int wait_status) {
    return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

int exit_status_of(int pid) {
    int status = 0;
    ck_assert_int_eq(waitpid(pid, &status, 0), pid);
    return shell_status(status);
}

static Ran run(const char *command) {
    const char *argv[] = {"/bin/sh", "-c", command, NULL};
    char *out = NULL, *err = NULL;
    int status = 0;
    ck_assert(g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_DEFAULT, NULL, NULL, &out, &err,
                           &status, NULL));
    return (Ran){shell_status(status), test_keep(out, g_free), test_keep(err, g_free)};
}

Ran run_shell(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return run(command);
}

static const char *tail(const char *text) {
    size_t length = text ? strlen(text) : 0;
    return text + (length > 1400 ? length - 1400 : 0);
}

const char *run_ok(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    Ran ran = run(command);
    ck_assert_msg(ran.status == 0, "%.400s exited %d:\n%s\n%s", command, ran.status, tail(ran.out),
                  tail(ran.err));
    return ran.out;
}

/* What every test program shares. A program defines test_suite(); each test runs in a process of
 * its own, inside an empty scratch folder that is also its working folder, with FTHPO_HOME there
 * and the build folder first on PATH. Whatever a test leaves running is ended after it. */
#pragma once

#include <check.h>
#include <glib.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "common/json.h"

Suite *test_suite(void);
/* Adds a case with the scratch folder and a generous time limit. */
TCase *test_case(Suite *suite, const char *name);

/* Prints a visible line that scripts/test counts; the test then returns. */
void test_skip(const char *reason);

/* Results live until the test ends, so tests free none of them. */
void *test_keep(void *memory, GDestroyNotify release);
const char *test_format(const char *format, ...) G_GNUC_PRINTF(1, 2);
const char *kept_text(GString *text);
/* On one line; "nothing" for NULL. */
const char *json_text(const Json *value);
const char *source_path(const char *relative);
const char *build_path(const char *relative);
const char *scratch_path(const char *relative);
/* A file under ../shared/data, or NULL after test_skip. */
const char *shared_data_path(const char *relative);
/* The interpreter of an environment from scripts/setup-python ("python", or "python-4x" with
 * Transformers 4), or NULL after test_skip. */
const char *test_python(const char *environment);
/* False after test_skip. */
bool has_program(const char *name);
void put_first_on_path(const char *folder);

bool exists(const char *path);
void write_text(const char *path, const char *text);
const char *read_text(const char *path);
Json *parse_json(const char *text);
int occurrences(const char *text, const char *part);

typedef struct {
    int status; /* the exit status, or 128 plus the signal */
    const char *out;
    const char *err;
} Ran;

/* Waits for a child, and returns its status as Ran has it. */
int exit_status_of(int pid);
/* Runs a command line with sh and waits for it. */
Ran run_shell(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* The same, but fails the test unless it exits 0; returns its standard output. */
const char *run_ok(const char *format, ...) G_GNUC_PRINTF(1, 2);

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        const char *whole_ = (text), *part_ = (part);                                              \
        ck_assert_msg(whole_ &&strstr(whole_, part_), "no \"%.200s\" in: %.2500s", part_, whole_); \
    } while (0)

#define assert_lacks(text, part)                                                                   \
    do {                                                                                           \
        const char *whole_ = (text), *part_ = (part);                                              \
        ck_assert_msg(whole_ && !strstr(whole_, part_), "\"%.200s\" in: %.2500s", part_, whole_);  \
    } while (0)

/* `error` is an Error that `call` fills on failure. */
#define assert_ok(call, error) ck_assert_msg(call, "%s", (error).message)

/* Polls until the condition holds, and fails the test after two minutes. */
#define wait_until(condition)                                                                      \
    for (gint64 deadline_ = g_get_monotonic_time() + 120L * G_USEC_PER_SEC; !(condition);          \
         g_usleep(10000))                                                                          \
    ck_assert_msg(g_get_monotonic_time() < deadline_, "never came true: %s", #condition)

#ifdef __cplusplus
}
#endif

/* A stand-in for the daemon that records a runner's calls and answers as a test tells it to. Its
 * home is the scratch folder, and its one trial lives in `trial`. */
#pragma once

#include "tests/support/support.h"

#define MOCK_TOKEN "attempt-token-5f1e"

typedef struct MockDaemon MockDaemon;

/* Listens on a free loopback port until mock_stop or the end of the test. */
MockDaemon *mock_start(void);
/* As if killed: `url` stays, and the lock is let go. */
void mock_stop(MockDaemon *mock);
/* Lets go of the home's lock and listens on, like a stranger on a dead daemon's port. */
void mock_release_lock(MockDaemon *mock);

/* Answers the next `times` reports of `epoch` so; all other calls get 200 and `continue`. */
void mock_answer(MockDaemon *mock, double epoch, unsigned status, const char *reply, int times);
/* The bodies of the calls named `call` so far, as an array. */
const Json *mock_calls(MockDaemon *mock, const char *call);
/* The failure in the one `finish`, or NULL. Fails the test unless there was exactly one. */
const Json *mock_failure(MockDaemon *mock);
/* "EPOCH=VALUE" for each ranked report that holds `metric`, with spaces between. */
const char *mock_curve(MockDaemon *mock, const char *metric);

/* Writes trial/job.json for a shell command, minimising `loss`, with the members of the JSON
 * object `overrides` on top. */
void write_job(const char *command, const char *overrides);
/* Writes the job and runs it, and fails the test unless the runner exits 0. */
void run_job(const char *command, const char *overrides);

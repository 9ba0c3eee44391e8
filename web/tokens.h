/* Who may call. The owner's token is the home's secret. An attempt's token is derived from it, so
 * none is stored, and it names the one attempt that it is good for. A login does what the owner's
 * token does, but dies with its daemon: a browser can't tell who listens at an address later. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t search, trial, attempt;
} AttemptId;

typedef enum { BEARER_NOBODY, BEARER_OWNER, BEARER_RUNNER } Bearer;

char *attempt_token(const char *secret, AttemptId attempt);
/* A public label of an attempt, unique across homes; it grants nothing. */
char *attempt_mark(const char *secret, AttemptId attempt);
/* Reads an Authorization header, which may be NULL, in constant time; sets `attempt` for a runner.
 */
Bearer bearer_of(const char *secret, const char *login, const char *header, AttemptId *attempt);

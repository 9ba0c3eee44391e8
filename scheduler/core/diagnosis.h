/* What a failure is, which others it equals, and what to do about it. A failure is an object with
 * `kind`, `message`, `traceback` and `advice`. */
#pragma once

#include "common/json.h"
#include "search/trial.h"

Json *failure_new(FailureKind kind, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* From a runner's or a client's `failure`, cut to the limits. */
Json *failure_read(const Json *given, Error *error);
FailureKind failure_kind(const Json *failure);
bool failure_is_full_disk(const Json *failure);

/* `reported` is a list of the metric names that did arrive, or NULL. */
Json *failure_no_metric(const char *objective, const Json *reported, const Json *facts);
/* NULL unless a loss or a gradient norm among the metrics isn't finite. */
Json *failure_if_diverged(const Json *metrics, double epoch);

/* Equal for failures of one kind, type and innermost frame; or, with no frame, for messages that
 * differ in their numbers alone. The caller frees it. */
char *failure_signature(const Json *failure);

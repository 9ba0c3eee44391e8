/* One line of advice for the common causes of a failure. */
#pragma once

#include "search/trial.h"

/* NULL where there is none. */
const char *advice_for(FailureKind kind, const char *message, const char *traceback);
bool advice_is_full_disk(const char *advice);

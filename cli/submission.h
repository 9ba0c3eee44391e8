/* Turns a spec file, or the options that stand for one, into the body of POST /searches. */
#pragma once

#include "cli/invocation.h"

Json *submission_from(const Invocation *call, Error *error);

/* The table of a spec's keys, which stores into a Spec. */
#pragma once

#include "search/keys.h"

const Key *spec_keys(void);

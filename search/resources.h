/* The spec's rules on where trials run. */
#pragma once

#include "search/spec.h"

/* Checks `resources` and `slurm`, and sets `devices`. It needs `env`. */
bool resources_read(Spec *spec, Error *error);

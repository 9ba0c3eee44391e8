/* Finds where the members of an uncompressed zip archive lie, so that they are read in place. */
#pragma once

#include <stdint.h>

#include "common/error.h"

/* Maps each member's name, less its first folder, to GBytes that point into `bytes`. */
GHashTable *zip_members(const uint8_t *bytes, size_t size, Error *error);
/* An empty table of the same kind. */
GHashTable *zip_members_new(void);

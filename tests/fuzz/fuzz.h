/* Each NAME_fuzz.c defines this. List it in meson.build, and its seeds in scripts/fuzz. */
#pragma once

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

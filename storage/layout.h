/* Where a home keeps each search's files. The caller frees each result. */
#pragma once

#include <stdint.h>

char *search_folder(const char *home, const char *name);
char *trial_folder(const char *home, const char *name, int64_t number);

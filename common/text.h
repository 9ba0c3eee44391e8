/* Words that are nearly another, and random ones. */
#pragma once

#include <stddef.h>

/* The candidate that is the fewest edits from `word`, ignoring case; NULL ends the list. */
const char *text_nearest(const char *word, const char *const *candidates);
/* Edits between two words, ignoring ASCII case; swapping two neighbours is one edit. */
size_t text_distance(const char *a, const char *b);
/* `bytes` random bytes from the kernel, in hex. The caller frees it. */
char *text_random_hex(size_t bytes);

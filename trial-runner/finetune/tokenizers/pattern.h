/* Regular expressions over valid UTF-8, compiled to machine code where PCRE2 can. */
#pragma once

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "common/error.h"
#include "trial-runner/finetune/tokenizers/unicode.h"

typedef pcre2_code Pattern;
/* One thread's room for a match, good for any pattern. */
typedef pcre2_match_data PatternScratch;

/* Free it with pcre2_code_free. */
Pattern *pattern_new(const char *source, bool is_literal, Error *error);
/* The first match that isn't empty and starts at `from` or later. */
bool pattern_find(const Pattern *pattern, Text text, const char *from, PatternScratch *scratch,
                  Text *match);

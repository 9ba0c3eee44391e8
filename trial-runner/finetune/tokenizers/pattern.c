#include "trial-runner/finetune/tokenizers/pattern.h"

Pattern *pattern_new(const char *source, bool is_literal, Error *error) {
    uint32_t options = is_literal ? PCRE2_LITERAL : PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C;
    int code = 0;
    PCRE2_SIZE offset = 0;
    Pattern *pattern = pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED, PCRE2_UTF | options,
                                     &code, &offset, NULL);
    if (pattern)
        pcre2_jit_compile(pattern, PCRE2_JIT_COMPLETE);
    else
        error_set(error, ERROR_INPUT, "the pattern %.100s isn't valid", source);
    return pattern;
}

bool pattern_find(const Pattern *pattern, Text text, const char *from, PatternScratch *scratch,
                  Text *match) {
    if (pcre2_match(pattern, (PCRE2_SPTR)text.start, text_size(text), (size_t)(from - text.start),
                    PCRE2_NO_UTF_CHECK | PCRE2_NOTEMPTY, scratch, NULL) < 0)
        return false;
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(scratch);
    *match = (Text){text.start + bounds[0], text.start + bounds[1]};
    return from <= match->start && match->start < match->end;
}

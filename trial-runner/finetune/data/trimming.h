/* Names and labels without the differences that nobody means. The caller frees each result. */
#pragma once

/* A copy without the white space, Unicode's too, at either end. */
char *text_trimmed(const char *text);
/* Equal for two names that differ only in case, spacing or Unicode form. */
char *text_folded(const char *text);

/* Picks apart the manual's Markdown. Lists end in NULL, and results live until the test ends. */
#pragma once

#include "tests/support/support.h"

/* The first group of each match. ^ and $ match at every line. */
const char **matches_in(const char *text, const char *pattern);
/* The fenced blocks whose language matches a pattern such as "sh|bash". */
const char **code_blocks(const char *page, const char *language);
/* The page without its fenced blocks. */
const char *prose_of(const char *page);
/* Whether a heading has this anchor, as GitHub spells them. */
bool has_anchor(const char *page, const char *anchor);
/* A script's simple commands, each with its quotes, but with no redirection or comment. */
const char **shell_commands(const char *script);

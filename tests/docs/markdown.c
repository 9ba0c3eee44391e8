#include "tests/docs/markdown.h"

static GRegex *compiled(const char *pattern) {
    GRegex *regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    ck_assert_msg(regex, "a bad pattern: %s", pattern);
    return test_keep(regex, (GDestroyNotify)g_regex_unref);
}

static const char *replaced(const char *text, const char *pattern, const char *with) {
    return test_keep(g_regex_replace(compiled(pattern), text, -1, 0, with, 0, NULL), g_free);
}

const char **matches_in(const char *text, const char *pattern) {
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(compiled(pattern), text, 0, &match);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL))
        g_strv_builder_add(found, test_keep(g_match_info_fetch(match, 1), g_free));
    return test_keep(g_strv_builder_end(found), (GDestroyNotify)g_strfreev);
}

const char **code_blocks(const char *page, const char *language) {
    return matches_in(page, test_format("^ *```(?:%s)\n((?s).*?)^ *```", language));
}

const char *prose_of(const char *page) {
    return replaced(page, "^ *```(?s).*?^ *```", "");
}

bool has_anchor(const char *page, const char *anchor) {
    for (const char **heading = matches_in(prose_of(page), "^#+ (.*)"); *heading; heading++) {
        g_autofree char *spelled = g_utf8_strdown(replaced(*heading, "[^\\w -]", ""), -1);
        if (g_str_equal(g_strdelimit(spelled, " ", '-'), anchor))
            return true;
    }
    return false;
}

const char **shell_commands(const char *script) {
    const char *plain = replaced(replaced(script, "\\\\\n", " "), "(^| )#.*| [12]?>+ ?\\S+", "");
    return matches_in(plain, "((?:'[^']*'|\"[^\"]*\"|[^\\s;&|()'\"])"
                             "(?:'[^']*'|\"[^\"]*\"|[^\n;&|()'\"])*)");
}

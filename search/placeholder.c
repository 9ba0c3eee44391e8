#include "search/placeholder.h"

#include <string.h>

static bool is_name_byte(char byte) {
    return g_ascii_isalnum(byte) || (guchar)byte >= 0x80 || (byte && strchr("_./@+-", byte));
}

bool placeholder_next(const char *text, Placeholder *found) {
    for (const char *open = text + found->end; (open = strstr(open, "{{")); open++) {
        const char *name = open + 2 + strspn(open + 2, " ");
        size_t length = 0;
        while (is_name_byte(name[length]))
            length++;
        const char *close = name + length + strspn(name + length, " ");
        if (length == 0 || strchr(".-0123456789", *name) || strncmp(close, "}}", 2) != 0)
            continue;
        *found = (Placeholder){.start = open - text, .end = close + 2 - text};
        g_strlcpy(found->name, name, MIN(length + 1, sizeof found->name));
        return true;
    }
    return false;
}

bool placeholder_is_in(const Json *command, const char *name) {
    EACH_TEXT (text, command)
        for (Placeholder found = {0}; placeholder_next(text->valuestring, &found);)
            if (g_str_equal(found.name, name))
                return true;
    return false;
}

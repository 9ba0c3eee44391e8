#include "trial-runner/traceback.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* A message may go on for some lines; and exit handlers may print some more after it. */
enum { MESSAGE_LINES = 20, FOLLOWING_LINES = 200 };

static const char HEADER[] = "Traceback (most recent call last):";
static const char *const LINKS[] = {
    "During handling of the above exception, another exception occurred:",
    "The above exception was the direct cause of the following exception:",
    NULL,
};

/* Lines from `first` up to `end`, whose last exception is named in line `exception`. */
typedef struct {
    int first, exception, end;
} Span;

static char *first_group(const char *pattern, const char *text) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/* A syntax error in the main script has frames and no header. */
static bool opens_traceback(const char *line) {
    return g_str_has_suffix(line, HEADER) || g_str_has_prefix(line, "  File \"");
}

/* An exception group draws a margin before its lines. */
static const char *without_margin(const char *line) {
    return g_str_has_prefix(line, "  | ") ? line + strlen("  | ") : line;
}

static bool names_exception(const char *line) {
    size_t length = strspn(line, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.<>");
    return length > 0 && !g_ascii_isdigit(*line) && (line[length] == ':' || line[length] == '\0');
}

/* Follows one traceback through its chain, and those that its message quotes. */
static Span read_span(char **lines, int first) {
    Span span = {first, -1, first + 1};
    bool in_frames = true, linked = false;
    for (const char *line = NULL; (line = lines[span.end]); span.end++) {
        if (in_frames && names_exception(without_margin(line))) {
            span.exception = span.end;
            in_frames = linked = false;
        } else if (in_frames || g_strv_contains(LINKS, line)) {
            linked = !in_frames;
        } else if (opens_traceback(line) && (linked || g_str_has_prefix(line, "Original "))) {
            in_frames = true;
        } else if (linked && names_exception(line)) {
            span.exception = span.end;
            linked = false;
        } else if ((g_str_has_suffix(line, HEADER) && !g_str_has_prefix(line, "    | ")) ||
                   g_str_has_prefix(line, "Exception ignored") ||
                   span.end - span.exception > MESSAGE_LINES) {
            break;
        }
    }
    return span;
}

/* The frames by which the hook wraps a call tell the user nothing. */
static bool is_hook_plumbing(const char *line) {
    return g_str_has_prefix(line, "  File \"") &&
           (strstr(line, "/fthpo_hook/patching.py\"") || strstr(line, "/fthpo_hook/imports.py\""));
}

static char *text_of(char **lines, Span span) {
    const char *header = strstr(lines[span.first], HEADER);
    GString *text = g_string_new(header ? header : lines[span.first]);
    bool hidden = false;
    for (int i = span.first + 1; i < span.end; i++) {
        hidden = is_hook_plumbing(lines[i]) || (hidden && g_str_has_prefix(lines[i], "    "));
        if (!hidden)
            g_string_append(g_string_append_c(text, '\n'), lines[i]);
    }
    return g_strchomp(g_string_free(text, false));
}

/* Some messages start on the line after the exception's name. */
static char *message_of(char **lines, Span span) {
    char *name = g_strchomp(g_strdup(without_margin(lines[span.exception])));
    for (int i = span.exception + 1; i < span.end && g_str_has_suffix(name, ":"); i++)
        if (*lines[i]) {
            g_autofree char *start = name;
            return g_strjoin(" ", start, lines[i] + strspn(lines[i], " \t"), NULL);
        }
    return name;
}

static bool is_launcher_summary(char **lines, Span span) {
    const char *exception = lines[span.exception];
    g_autofree char *text = text_of(lines, span);
    return strstr(exception, "ChildFailedError") ||
           (g_str_has_prefix(exception, "subprocess.CalledProcessError") &&
            strstr(text, "accelerate/commands/launch.py"));
}

static bool counts(char **lines, Span span) {
    bool ignored = span.first > 0 && strstr(lines[span.first - 1], "Exception ignored");
    return span.exception >= 0 && !ignored && !is_launcher_summary(lines, span);
}

static Traceback last_in(const char *output) {
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    Span last = {0, -1, 0};
    int at = 0;
    while (lines[at]) {
        Span span = opens_traceback(lines[at]) ? read_span(lines, at) : (Span){at, -1, at + 1};
        if (counts(lines, span))
            last = span;
        at = span.end;
    }
    if (last.exception < 0 || at - last.end > FOLLOWING_LINES)
        return (Traceback){0};
    return (Traceback){text_of(lines, last), message_of(lines, last)};
}

/* PyTorch starts each line of a rank's traceback with "[rank1]: ". */
static char *first_failing_rank(const char *output) {
    g_autofree char *prefix = first_group("(\\[rank\\d+\\]:) Traceback \\(most recent", output);
    if (!prefix)
        return NULL;
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    GString *own = g_string_new(NULL);
    for (char **line = lines; *line; line++) {
        const char *start = strstr(*line, prefix);
        if (start && (start += strlen(prefix)))
            g_string_append_printf(own, "%s\n", start + (*start == ' '));
    }
    return g_string_free(own, false);
}

/* As torchrun and accelerate word it. */
static int launcher_signal(const char *output) {
    g_autofree char *number =
        first_group("(?:^Root Cause \\(first.*\\n(?:.*\\n){1,6}? +exitcode +: -|"
                    "^subprocess.CalledProcessError: .* died with <Signals\\.\\w+: )(\\d+)",
                    output);
    return number ? (int)strtol(number, NULL, 10) : 0;
}

Traceback traceback_find(const char *output) {
    g_autofree char *rank_output = first_failing_rank(output);
    Traceback traceback = last_in(rank_output ? rank_output : output);
    traceback.signal = launcher_signal(output);
    return traceback;
}

char *traceback_of_crash(const char *output) {
    return first_group(
        "(Fatal Python error: .*(?:\\n+(?:Current thread|Thread|Stack|  ).*){1,400})", output);
}

void traceback_clear(Traceback *traceback) {
    g_free(traceback->text);
    g_free(traceback->message);
}

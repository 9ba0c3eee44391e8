#include "cli/screen.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/safe_text.h"

enum { USUAL_COLUMNS = 80, USUAL_ROWS = 24, WIDEST_PROSE = 110 };

#define RESET "\033[0m"

static const char *const style_codes[] = {
    [BOLD] = "\033[1m",   [DIM] = "\033[2m",     [RED] = "\033[31m",
    [GREEN] = "\033[32m", [YELLOW] = "\033[33m", [CYAN] = "\033[36m",
};

static void measure(Screen *screen) {
    struct winsize size = {0};
    if (!screen->terminal)
        return;
    ioctl(fileno(screen->stream), TIOCGWINSZ, &size);
    screen->columns = size.ws_col ? size.ws_col : USUAL_COLUMNS;
    screen->rows = size.ws_row ? size.ws_row : USUAL_ROWS;
}

Screen *screen_new(FILE *stream) {
    Screen *screen = g_new0(Screen, 1);
    const char *no_colour = g_getenv("NO_COLOR");
    screen->stream = stream;
    screen->terminal = isatty(fileno(stream)) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    screen->colour = screen->terminal && !(no_colour && *no_colour);
    screen->graphics = screen->colour && g_get_charset(NULL);
    screen->pending = g_string_new(NULL);
    screen->frame = g_array_new(FALSE, FALSE, sizeof(int));
    measure(screen);
    return screen;
}

void screen_free(Screen *screen) {
    screen_flush(screen);
    g_string_free(screen->pending, TRUE);
    g_array_unref(screen->frame);
    g_free(screen);
}

/* How much of a line, with our own style codes in it, fits in `limit` columns. */
typedef struct {
    size_t bytes;
    int columns;
} Extent;

static Extent extent_within(const char *line, int limit) {
    const char *at = line;
    int columns = 0;
    for (; *at; at = g_utf8_next_char(at)) {
        if (*at == '\033') {
            at = strchr(at, 'm');
            continue;
        }
        gunichar c = g_utf8_get_char(at);
        int width = g_unichar_iszerowidth(c) ? 0 : 1 + g_unichar_iswide(c);
        if (columns + width > limit)
            break;
        columns += width;
    }
    return (Extent){(size_t)(at - line), columns};
}

int screen_width_of(const char *text) {
    g_autofree char *safe = safe_line(text);
    return extent_within(safe, G_MAXINT).columns;
}

static void add_safe(Screen *screen, Style style, const char *safe) {
    if (screen->colour && style != PLAIN && *safe)
        g_string_append_printf(screen->pending, "%s%s" RESET, style_codes[style], safe);
    else
        g_string_append(screen->pending, safe);
}

static void add_formatted(Screen *screen, Style style, const char *format, va_list arguments) {
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    g_autofree char *safe = safe_line(text);
    add_safe(screen, style, safe);
}

void screen_add(Screen *screen, Style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_formatted(screen, style, format, arguments);
    va_end(arguments);
}

void screen_line(Screen *screen, Style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_formatted(screen, style, format, arguments);
    va_end(arguments);
    screen_end_line(screen);
}

void screen_end_line(Screen *screen) {
    GString *pending = screen->pending;
    while (pending->len && pending->str[pending->len - 1] == ' ')
        g_string_truncate(pending, pending->len - 1);
    g_string_append_c(pending, '\n');
}

void screen_block(Screen *screen, Style style, int indent, const char *text) {
    g_autoptr(GString) safe = g_string_new(NULL);
    safe_output(safe, text, strlen(text), true);
    g_string_replace(safe, "\r\n", "\n", 0);
    g_auto(GStrv) lines = g_strsplit_set(g_strchomp(safe->str), "\r\n", -1);
    for (char **line = lines; *line; line++) {
        screen_add(screen, PLAIN, "%*s", indent, "");
        add_safe(screen, style, g_strdelimit(*line, "\t", ' '));
        screen_end_line(screen);
    }
}

static int current_column(const Screen *screen) {
    const char *last_break = strrchr(screen->pending->str, '\n');
    return extent_within(last_break ? last_break + 1 : screen->pending->str, G_MAXINT).columns;
}

/* The bytes of whole words that fit; a word that is too long stays whole, since it may be a path.
 */
static size_t words_within(const char *text, int room) {
    size_t fitting = extent_within(text, room).bytes;
    if (!text[fitting])
        return fitting;
    const char *space = memrchr(text, ' ', fitting + 1);
    return space && space > text ? (size_t)(space - text) : 1 + strcspn(text + 1, " ");
}

static void add_wrapped(Screen *screen, Style style, int indent, const char *safe) {
    int limit = screen->columns ? MIN(screen->columns, WIDEST_PROSE) : G_MAXINT;
    do {
        if (current_column(screen) == 0)
            screen_add(screen, PLAIN, "%*s", indent, "");
        g_autofree char *words =
            g_strndup(safe, words_within(safe, limit - current_column(screen)));
        add_safe(screen, style, words);
        screen_end_line(screen);
        safe += strlen(words);
        safe += strspn(safe, " ");
    } while (*safe);
}

void screen_prose(Screen *screen, Style style, int indent, const char *text) {
    g_auto(GStrv) lines = g_strsplit(*text ? text : " ", "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *safe = safe_line(*line);
        add_wrapped(screen, style, indent, safe);
    }
}

void screen_cell(Screen *screen, Style style, const char *text, int width, bool right_aligned) {
    g_autofree char *safe = safe_line(text);
    bool cut = safe[extent_within(safe, width).bytes] != '\0';
    Extent shown = extent_within(safe, width - cut);
    int padding = MAX(0, width - cut - shown.columns);
    safe[shown.bytes] = '\0';
    screen_add(screen, PLAIN, "%*s", right_aligned ? padding : 0, "");
    add_safe(screen, style, safe);
    add_safe(screen, style, !cut ? "" : screen->graphics ? "…" : "~");
    screen_add(screen, PLAIN, "%*s", right_aligned ? 0 : padding, "");
}

/* A terminal that has been narrowed since has wrapped the frame's lines. */
static void rewind_frame(Screen *screen, GString *out) {
    int rows = 0;
    measure(screen);
    for (guint i = 0; i < screen->frame->len; i++)
        rows += 1 + MAX(0, g_array_index(screen->frame, int, i) - 1) / screen->columns;
    if (rows)
        g_string_append_printf(out, "\r\033[%dA\033[J", rows);
    g_array_set_size(screen->frame, 0);
}

/* One write, so that a terminal never shows a frame half drawn. */
static bool write_out(Screen *screen, const GString *out) {
    g_string_truncate(screen->pending, 0);
    return fwrite(out->str, 1, out->len, screen->stream) == out->len && fflush(screen->stream) == 0;
}

bool screen_flush(Screen *screen) {
    g_autoptr(GString) out = g_string_new(NULL);
    rewind_frame(screen, out);
    g_string_append(out, screen->pending->str);
    return write_out(screen, out);
}

bool screen_show_frame(Screen *screen) {
    if (!screen->terminal)
        return screen_flush(screen);
    g_autoptr(GString) out = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(screen->pending->str, "\n", screen->rows);
    rewind_frame(screen, out);
    for (char **line = lines; line[0] && line[1]; line++) {
        Extent shown = extent_within(*line, screen->columns);
        g_string_append_len(out, *line, (gssize)shown.bytes);
        g_string_append(out, screen->colour && (*line)[shown.bytes] ? RESET "\n" : "\n");
        g_array_append_val(screen->frame, shown.columns);
    }
    return write_out(screen, out);
}

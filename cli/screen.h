/* Text on its way to a terminal or a pipe. Every piece is made safe as it is added, so that nothing
 * a user or a trial wrote can act as a terminal control; only this module emits those. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

typedef enum { PLAIN, BOLD, DIM, RED, GREEN, YELLOW, CYAN } Style;

typedef struct {
    FILE *stream;
    bool terminal;    /* one that can move its cursor */
    bool colour;      /* a terminal, without NO_COLOR */
    bool graphics;    /* colour, and a UTF-8 locale for bars and sparklines */
    int columns;      /* 0 off a terminal, where nothing is cut or wrapped */
    int rows;         /* likewise */
    GString *pending; /* added, and not yet shown */
    GArray *frame;    /* the width of each line of the frame on show */
} Screen;

Screen *screen_new(FILE *stream);
/* Shows what is pending. */
void screen_free(Screen *screen);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Screen, screen_free)

/* Part of a line; a line break in the text is shown as \n. */
void screen_add(Screen *screen, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* The same, and ends the line. */
void screen_line(Screen *screen, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
void screen_end_line(Screen *screen);
/* Many lines, each indented, and otherwise as they are. */
void screen_block(Screen *screen, Style style, int indent, const char *text);
/* Carries on the current line, and breaks between words to fit. Later lines are indented. */
void screen_prose(Screen *screen, Style style, int indent, const char *text);
/* Exactly `width` columns: padded, or cut with an ellipsis. */
void screen_cell(Screen *screen, Style style, const char *text, int width, bool right_aligned);

/* Writes what is pending for good, in place of any frame. False where the stream is lost. */
bool screen_flush(Screen *screen);
/* The same, but cut to the terminal's size, and replaced by whatever is shown next. */
bool screen_show_frame(Screen *screen);

/* The columns that `text` takes once it is made safe. */
int screen_width_of(const char *text);

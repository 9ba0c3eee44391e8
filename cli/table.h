/* Aligned columns that give way, least important first, until they fit the terminal. */
#pragma once

#include "cli/screen.h"

typedef struct Table Table;

typedef enum {
    COLUMN_LEFT = 0,
    COLUMN_RIGHT = 1,
    COLUMN_SHRINKS = 2,  /* its cells may be cut */
    COLUMN_OPTIONAL = 4, /* it may be left out; the last such column goes first */
} ColumnFlags;

Table *table_new(void);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* All columns come first; cells then fill them row by row. A column with no text is left out. */
void table_column(Table *table, const char *title, int flags);
void table_cell(Table *table, Style style, const char *text);
/* The same, and frees `text`. */
void table_take(Table *table, Style style, char *text);
/* False where a column had to be left out. */
bool table_draw(Table *table, Screen *screen);

#include "cli/table.h"

enum { GAP = 2, NARROWEST = 10 };

typedef struct {
    char *text;
    Style style;
} Cell;

typedef struct {
    int flags;
    int title_width;
    int cell_width;
    int width; /* as drawn; 0 leaves the column out */
} Column;

struct Table {
    GArray *columns;
    GArray *cells; /* the titles are the first row */
};

static void clear_cell(void *cell) {
    g_free(((Cell *)cell)->text);
}

Table *table_new(void) {
    Table *table = g_new0(Table, 1);
    table->columns = g_array_new(FALSE, FALSE, sizeof(Column));
    table->cells = g_array_new(FALSE, FALSE, sizeof(Cell));
    g_array_set_clear_func(table->cells, clear_cell);
    return table;
}

void table_free(Table *table) {
    g_array_unref(table->columns);
    g_array_unref(table->cells);
    g_free(table);
}

static Column *column_at(const Table *table, guint index) {
    return &g_array_index(table->columns, Column, index % table->columns->len);
}

void table_column(Table *table, const char *title, int flags) {
    Column column = {.flags = flags, .title_width = screen_width_of(title)};
    Cell cell = {g_strdup(title), DIM};
    g_array_append_val(table->columns, column);
    g_array_append_val(table->cells, cell);
}

void table_take(Table *table, Style style, char *text) {
    Column *column = column_at(table, table->cells->len);
    Cell cell = {text ? text : g_strdup(""), style};
    column->cell_width = MAX(column->cell_width, screen_width_of(cell.text));
    g_array_append_val(table->cells, cell);
}

void table_cell(Table *table, Style style, const char *text) {
    table_take(table, style, g_strdup(text));
}

static int total_width(const Table *table) {
    int total = -GAP;
    for (guint i = 0; i < table->columns->len; i++)
        total += column_at(table, i)->width ? column_at(table, i)->width + GAP : 0;
    return total;
}

/* Takes one character from the widest column that may lose one. */
static bool shrink(Table *table) {
    Column *widest = NULL;
    for (guint i = 0; i < table->columns->len; i++) {
        Column *column = column_at(table, i);
        int least = column->flags & COLUMN_SHRINKS ? NARROWEST : MAX(column->cell_width, NARROWEST);
        if (column->width > least && (!widest || column->width > widest->width))
            widest = column;
    }
    if (widest)
        widest->width--;
    return widest;
}

static bool leave_out_one(Table *table) {
    for (guint i = table->columns->len; i-- > 0;) {
        Column *column = column_at(table, i);
        if (column->flags & COLUMN_OPTIONAL && column->cell_width) {
            column->cell_width = 0;
            return true;
        }
    }
    return false;
}

static bool fit(Table *table, int room) {
    for (guint i = 0; i < table->columns->len; i++) {
        Column *column = column_at(table, i);
        int wanted = column->cell_width ? MAX(column->cell_width, column->title_width) : 0;
        column->width = MIN(wanted, room);
    }
    while (total_width(table) > room)
        if (!shrink(table))
            return false;
    return true;
}

bool table_draw(Table *table, Screen *screen) {
    bool whole = true;
    while (!fit(table, screen->columns ? screen->columns : G_MAXINT) && leave_out_one(table))
        whole = false;
    for (guint i = 0; i < table->cells->len; i++) {
        const Column *column = column_at(table, i);
        const Cell *cell = &g_array_index(table->cells, Cell, i);
        if (column->width) {
            screen_cell(screen, cell->style, cell->text, column->width,
                        column->flags & COLUMN_RIGHT);
            screen_add(screen, PLAIN, "%*s", GAP, "");
        }
        if ((i + 1) % table->columns->len == 0)
            screen_end_line(screen);
    }
    return whole;
}

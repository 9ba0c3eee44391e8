#include "trial-runner/finetune/data/layout.h"

#include <string.h>

#include "trial-runner/finetune/data/columns.h"
#include "trial-runner/finetune/data/source_text.h"

enum {
    MOST_TITLE_LINES = 100,
    MOST_TITLES_WITHOUT_HEADER = 3,
    SAMPLE_ROWS = 200,
    SAMPLE_BYTES = 1 << 20
};

/* Rarest in prose first, because the first of two equally good ones wins. */
static const char usual_delimiters[] = "\t;,|";

static void open_sample(Records *records, const FileLayout *layout) {
    const char *end = layout->start + strnlen(layout->start, SAMPLE_BYTES);
    records_open(records, layout->start, end, layout->line, layout->dialect);
}

static size_t sample_widths(const FileLayout *layout, size_t widths[SAMPLE_ROWS]) {
    g_auto(Records) records;
    open_sample(&records, layout);
    size_t count = 0;
    for (size_t i = 0; i < SAMPLE_ROWS && records_next(&records) != RECORD_END; i++)
        if (records_filled_width(&records) > 0)
            widths[count++] = records.fields->len;
    return count;
}

/* Sets the commonest width, and returns the share of rows that have it; 0 for one column. */
static double measure_evenness(FileLayout *layout) {
    size_t widths[SAMPLE_ROWS], count = sample_widths(layout, widths), most = 0;
    layout->width = 1;
    for (size_t i = 0; i < count; i++) {
        size_t same = 0;
        for (size_t j = 0; j < count; j++)
            same += widths[j] == widths[i];
        if (same > most) {
            most = same;
            layout->width = widths[i];
        }
    }
    return layout->width > 1 ? (double)most / (double)count : 0;
}

static FileLayout most_even(FileLayout top, const char *delimiters) {
    FileLayout best = top;
    double best_evenness = -1;
    for (const char *delimiter = delimiters; *delimiter; delimiter++)
        for (int quoted = top.dialect.quoted; quoted >= 0; quoted--) {
            FileLayout layout = top;
            layout.dialect = (Dialect){*delimiter, quoted, .padded = true};
            double evenness = measure_evenness(&layout);
            layout.dialect = (Dialect){*delimiter, top.dialect.quoted};
            if (evenness > best_evenness) {
                best_evenness = evenness;
                best = layout;
            }
        }
    return best;
}

/* A line with names outranks one that only has the usual width, which outranks a title. */
static size_t header_score(const FileLayout *layout, size_t usual_width,
                           const TableRequest *request) {
    g_auto(Records) records;
    open_sample(&records, layout);
    if (records_next(&records) != RECORD_READ)
        return 0;
    g_autofree int *places = g_new(int, request->column_count);
    size_t found = columns_match(request, records.fields, places);
    if (found == request->column_count)
        return SIZE_MAX;
    return records_filled_width(&records) == usual_width ? found + 1 : 0;
}

static FileLayout find_header(FileLayout even, const char *delimiters,
                              const TableRequest *request) {
    FileLayout best = even, layout = even;
    size_t best_score = 0;
    layout.dialect.padded = true;
    for (; *layout.start && layout.line <= MOST_TITLE_LINES && best_score < SIZE_MAX;
         layout.start = line_after(layout.start), layout.line++)
        for (const char *delimiter = delimiters; *delimiter; delimiter++) {
            layout.dialect.delimiter = *delimiter;
            size_t width = *delimiter == even.dialect.delimiter ? even.width : SIZE_MAX;
            size_t score = header_score(&layout, width, request);
            if (score > best_score) {
                best_score = score;
                best = layout;
            }
        }
    return best;
}

/* The line of the first row, where up to a few lines with one field stand above rows with more. If
 * later rows have one field too, all of them may be rows with no labels. */
static uint32_t first_row_line(const FileLayout *layout) {
    g_auto(Records) records;
    open_sample(&records, layout);
    uint32_t line = 0, titles = 0;
    for (size_t i = 0; i < SAMPLE_ROWS && records_next(&records) == RECORD_READ; i++) {
        size_t width = records_filled_width(&records);
        if (width == 1 && (line || ++titles > MOST_TITLES_WITHOUT_HEADER))
            return layout->line;
        if (width > 1 && !line)
            line = records.line;
    }
    return line && titles ? line : layout->line;
}

static FileLayout below_title(FileLayout layout) {
    for (uint32_t first = first_row_line(&layout); layout.line < first; layout.line++)
        layout.start = line_after(layout.start);
    return layout;
}

/* Whether the header is typed as `text, label`. */
static bool is_padded(const FileLayout *layout) {
    const char *end = line_after(layout->start);
    const char *first = memchr(layout->start, layout->dialect.delimiter, end - layout->start);
    return first && first[1] == ' ';
}

FileLayout layout_find(const char *text, const TableRequest *request) {
    const char given[] = {request->delimiter, '\0'};
    const char *delimiters = request->delimiter ? given : usual_delimiters;
    FileLayout top = {{.quoted = request->quoting != QUOTING_NONE}, text, .line = 1};
    FileLayout even = most_even(top, delimiters);
    if (!request->header)
        return below_title(even);
    FileLayout layout = find_header(even, delimiters, request);
    layout.dialect.padded = is_padded(&layout);
    return layout;
}

/* The user's files, read as the settings ask: each a table of the input's columns, then the
 * answer's. */
#pragma once

#include "trial-runner/finetune/data/table.h"

typedef enum { PART_TRAIN, PART_VALIDATION, PART_TEST, PART_COUNT } DataPart;

/* "train", "validation" or "test". */
const char *part_name(DataPart part);

typedef struct {
    DataPart part;
    const char *path;                      /* as the spec gives it */
    DataTable *table;                      /* NULL where the spec names no file */
    Tally no_text, no_answer, marked_rows; /* rows left out; the last are labelled -1 */
} Source;

typedef struct {
    Source parts[PART_COUNT];
    GPtrArray *column_names;
    size_t text_columns, answer_columns;
} Sources;

/* Clear `sources` afterwards, whatever the result. It borrows from `settings`. */
bool sources_read(Sources *sources, const FinetuneSettings *settings, const char *workdir,
                  Error *error);
void sources_clear(Sources *sources);

/* Refuses a cell, naming its file and line. Returns false. */
bool source_refuse(const Source *source, uint32_t line, Error *error, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Appends a setting's one name, or its list of them, as new strings. */
void names_append(GPtrArray *names, const Json *setting);

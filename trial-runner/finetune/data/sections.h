/* A file of arrays that is written once, in order, and then mapped. It is read only by the build
 * that wrote it, so the arrays are in the machine's own byte order. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "common/error.h"

enum { MOST_SECTIONS = 8 };

typedef struct {
    uint64_t starts[MOST_SECTIONS], sizes[MOST_SECTIONS];
    uint64_t count;
    uint64_t magic;
} SectionIndex;

typedef struct {
    FILE *file;
    const char *path;
    uint64_t size;
    SectionIndex index;
} SectionWriter;

bool section_writer_open(SectionWriter *writer, const char *path, Error *error);
/* Adds to the current section. A failure shows when the writer is closed. */
void section_append(SectionWriter *writer, const void *data, size_t size);
void section_end(SectionWriter *writer);
bool section_writer_close(SectionWriter *writer, Error *error);

typedef struct {
    GMappedFile *mapping;
    SectionIndex index;
} Sections;

/* Fails unless the file is whole and has `count` sections. */
bool sections_open(Sections *sections, const char *path, size_t count, Error *error);
void sections_close(Sections *sections);
/* Aligned to 8 bytes. */
const void *section_data(const Sections *sections, size_t which);

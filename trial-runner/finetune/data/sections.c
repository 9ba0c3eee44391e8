#include "trial-runner/finetune/data/sections.h"

#include <string.h>

#define MAGIC UINT64_C(0x31306F70687466) /* "fthpo01" */

bool section_writer_open(SectionWriter *writer, const char *path, Error *error) {
    *writer = (SectionWriter){fopen(path, "wbe"), path, .index.magic = MAGIC};
    return writer->file || error_from_errno(error, "can't write %s", path);
}

void section_append(SectionWriter *writer, const void *data, size_t size) {
    if (size > 0)
        writer->size += fwrite_unlocked(data, 1, size, writer->file);
}

void section_end(SectionWriter *writer) {
    static const char padding[sizeof(uint64_t)];
    SectionIndex *index = &writer->index;
    index->sizes[index->count] = writer->size - index->starts[index->count];
    section_append(writer, padding, -writer->size % sizeof padding);
    if (++index->count < MOST_SECTIONS)
        index->starts[index->count] = writer->size;
}

bool section_writer_close(SectionWriter *writer, Error *error) {
    section_append(writer, &writer->index, sizeof writer->index);
    bool written = !ferror(writer->file);
    return (fclose(writer->file) == 0 && written) ||
           error_from_errno(error, "can't write %s", writer->path);
}

static bool read_index(Sections *sections, size_t count) {
    SectionIndex *index = &sections->index;
    size_t size = g_mapped_file_get_length(sections->mapping);
    if (size < sizeof *index)
        return false;
    size -= sizeof *index;
    memcpy(index, g_mapped_file_get_contents(sections->mapping) + size, sizeof *index);
    for (size_t i = 0; i < count; i++)
        if (index->starts[i] > size || index->sizes[i] > size - index->starts[i])
            return false;
    return index->magic == MAGIC && index->count == count;
}

bool sections_open(Sections *sections, const char *path, size_t count, Error *error) {
    GError *cause = NULL;
    sections->mapping = g_mapped_file_new(path, false, &cause);
    if (!sections->mapping)
        return error_from_glib(error, ERROR_SYSTEM, cause);
    return read_index(sections, count) ||
           error_set(error, ERROR_SYSTEM,
                     "%s is damaged or from another version of fthpo; submit the search again",
                     path);
}

void sections_close(Sections *sections) {
    g_clear_pointer(&sections->mapping, g_mapped_file_unref);
}

const void *section_data(const Sections *sections, size_t which) {
    return g_mapped_file_get_contents(sections->mapping) + sections->index.starts[which];
}

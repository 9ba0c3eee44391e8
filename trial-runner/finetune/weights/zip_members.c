#include "trial-runner/finetune/weights/zip_members.h"

#include <string.h>
#include <zip.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(zip_t, zip_discard)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(zip_file_t, zip_fclose)

typedef struct {
    const uint8_t *bytes;
    size_t size;
    zip_source_t *source;
    zip_t *zip;
} Archive;

/* libzip has no call that gives a member's offset, but reading a byte leaves the source there. */
static int64_t member_offset(const Archive *archive, zip_uint64_t index) {
    uint8_t first = 0;
    g_autoptr(zip_file_t) file = zip_fopen_index(archive->zip, index, ZIP_FL_COMPRESSED);
    if (!file || zip_fread(file, &first, 1) != 1)
        return -1;
    return zip_source_tell(archive->source) - 1;
}

static bool add_member(const Archive *archive, zip_uint64_t index, GHashTable *members,
                       Error *error) {
    zip_stat_t member;
    if (zip_stat_index(archive->zip, index, 0, &member) != 0)
        return error_set(error, ERROR_INPUT, "%s", zip_strerror(archive->zip));
    if (member.size > 0 && member.comp_method != ZIP_CM_STORE)
        return error_set(error, ERROR_INPUT, "it was compressed after PyTorch saved it");
    int64_t offset = member.size > 0 ? member_offset(archive, index) : 0;
    if ((uint64_t)offset > archive->size || member.size > archive->size - (uint64_t)offset)
        return error_set(error, ERROR_INPUT, "its member %.200s is damaged", member.name);
    const char *slash = strchr(member.name, '/');
    g_hash_table_insert(members, g_strdup(slash ? slash + 1 : member.name),
                        g_bytes_new_static(archive->bytes + offset, member.size));
    return true;
}

static bool open_archive(Archive *archive, Error *error) {
    zip_error_t cause;
    zip_error_init(&cause);
    archive->source = zip_source_buffer_create(archive->bytes, archive->size, 0, &cause);
    if (archive->source)
        archive->zip = zip_open_from_source(archive->source, ZIP_RDONLY, &cause);
    if (!archive->zip) {
        error_set(error, ERROR_INPUT, "its zip archive is cut short or damaged (%s)",
                  zip_error_strerror(&cause));
        zip_source_free(archive->source);
    }
    zip_error_fini(&cause);
    return archive->zip;
}

GHashTable *zip_members_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
}

GHashTable *zip_members(const uint8_t *bytes, size_t size, Error *error) {
    Archive archive = {bytes, size};
    if (!open_archive(&archive, error))
        return NULL;
    g_autoptr(zip_t) zip = archive.zip;
    g_autoptr(GHashTable) members = zip_members_new();
    for (zip_int64_t index = 0; index < zip_get_num_entries(zip, 0); index++)
        if (!add_member(&archive, (zip_uint64_t)index, members, error))
            return NULL;
    return g_steal_pointer(&members);
}

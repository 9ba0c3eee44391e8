#include "trial-runner/finetune/tokenizers/charsmap.h"

/* A longer cluster is looked up one character at a time. */
enum { MAX_CLUSTER_BYTES = 5 };

/* The data is the trie's size in bytes, its units, and the replacements, each ended by NUL. */
struct Charsmap {
    uint8_t *data;
    const uint32_t *units;
    size_t unit_count;
    Text replacements;
    bool keeps[256]; /* ASCII that stands for itself */
};

static uint32_t unit_at(const Charsmap *map, size_t index) {
    return index < map->unit_count ? map->units[index] : UINT32_MAX;
}

static size_t children_offset(uint32_t unit) {
    return (unit >> 10) << ((unit & 0x200) >> 6);
}

static const char *replacement_at(const Charsmap *map, uint32_t leaf) {
    size_t offset = leaf & INT32_MAX;
    if (offset >= text_size(map->replacements))
        return NULL;
    const char *replacement = map->replacements.start + offset;
    return (*replacement & 0xc0) == 0x80 ? NULL : replacement;
}

/* What the shortest known start of `text` becomes, or NULL. */
static const char *look_up(const Charsmap *map, Text text) {
    size_t node = children_offset(unit_at(map, 0));
    for (const char *at = text.start; at < text.end && *at; at++) {
        node ^= (uint8_t)*at;
        uint32_t unit = unit_at(map, node);
        if ((unit & 0x800000ff) != (uint8_t)*at)
            break;
        node ^= children_offset(unit);
        if (unit & 0x100)
            return replacement_at(map, unit_at(map, node));
    }
    return NULL;
}

static bool lay_out(Charsmap *map, size_t size) {
    uint32_t trie_bytes = 0;
    if (size <= sizeof trie_bytes || map->data[size - 1] != '\0')
        return false;
    memcpy(&trie_bytes, map->data, sizeof trie_bytes);
    if (trie_bytes >= size - sizeof trie_bytes)
        return false;
    map->units = (const uint32_t *)map->data + 1;
    map->unit_count = trie_bytes / sizeof *map->units;
    map->replacements = (Text){(const char *)map->units + trie_bytes, (char *)map->data + size};
    for (const char *at = map->replacements.start; at < map->replacements.end; at++)
        if (!g_utf8_validate(at, -1, &at))
            return false;
    return true;
}

Charsmap *charsmap_new(const char *base64, Error *error) {
    Charsmap *map = g_new0(Charsmap, 1);
    size_t size = 0;
    map->data = g_base64_decode(base64, &size);
    if (!lay_out(map, size)) {
        error_set(error, ERROR_INPUT, "its precompiled character map is damaged");
        charsmap_free(map);
        return NULL;
    }
    for (char c = ' '; c < 0x7f; c++)
        map->keeps[(int)c] = !look_up(map, (Text){&c, &c + 1});
    return map;
}

void charsmap_free(Charsmap *map) {
    if (map)
        g_free(map->data);
    g_free(map);
}

static const char *cluster_end(Text text) {
    utf8proc_int32_t state = 0;
    const char *last = text.start, *at = next_char(last);
    for (; at < text.end; last = at, at = next_char(at))
        if (utf8proc_grapheme_break_stateful(char_at(last), char_at(at), &state))
            break;
    return at;
}

static void map_cluster(const Charsmap *map, Text cluster, GString *out) {
    const char *whole = text_size(cluster) <= MAX_CLUSTER_BYTES ? look_up(map, cluster) : NULL;
    if (whole) {
        g_string_append(out, whole);
        return;
    }
    for (const char *at = cluster.start; at < cluster.end; at = next_char(at)) {
        Text c = {at, next_char(at)};
        const char *replacement = look_up(map, c);
        append_text(out, replacement ? text_of(replacement) : c);
    }
}

/* Less its last character where a mark may follow that. */
static const char *kept_run_end(const Charsmap *map, Text text) {
    const char *at = text.start;
    while (at < text.end && map->keeps[(uint8_t)*at])
        at++;
    return at > text.start && at < text.end ? at - 1 : at;
}

void charsmap_apply(const Charsmap *map, Text text, GString *out) {
    while (text.start < text.end) {
        Text part = {text.start, kept_run_end(map, text)};
        if (part.end > part.start) {
            append_text(out, part);
        } else {
            part.end = cluster_end(text);
            map_cluster(map, part, out);
        }
        text.start = part.end;
    }
}

#include "trial-runner/finetune/hub/model_files.h"

#include <string.h>

const char *const WEIGHT_FILES[] = {"model.safetensors", "model.safetensors.index.json",
                                    "pytorch_model.bin", "pytorch_model.bin.index.json", NULL};
const char *const VOCABULARY_FILES[] = {
    "tokenizer.json",          "vocab.txt", "vocab.json", "spm.model", "spiece.model",
    "sentencepiece.bpe.model", NULL};
const char *const TOKENIZER_SETTINGS_FILES[] = {"tokenizer_config.json", "special_tokens_map.json",
                                                "added_tokens.json", NULL};

bool model_has_file(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

const char *model_first_file(const char *folder, const char *const *names) {
    while (*names && !model_has_file(folder, *names))
        names++;
    return *names;
}

const char *model_vocabulary_partner(const char *name) {
    return g_str_equal(name, "vocab.json") ? "merges.txt" : NULL;
}

static bool holds_content(GBytes *bytes, const char *path, Error *error) {
    static const char pointer[] = "version https://git-lfs";
    size_t size = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    if (size == 0)
        return error_set(error, ERROR_INPUT, "%s is empty; copy or download it again", path);
    if (size >= strlen(pointer) && memcmp(data, pointer, strlen(pointer)) == 0)
        return error_set(error, ERROR_INPUT,
                         "%s is only a Git LFS pointer; run `git lfs pull` in its folder", path);
    return true;
}

GBytes *model_file_map(const char *path, Error *error) {
    GError *cause = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, &cause);
    if (!file) {
        error_from_glib(error, ERROR_INPUT, cause);
        return NULL;
    }
    g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(file);
    return holds_content(bytes, path, error) ? g_steal_pointer(&bytes) : NULL;
}

/* An index may come from anyone, so it must not lead out of its folder. */
static bool is_plain_name(const Json *name) {
    return cJSON_IsString(name) && name->valuestring[0] && name->valuestring[0] != '.' &&
           !strchr(name->valuestring, '/');
}

static bool list_shards(const char *index_path, GStrvBuilder *shards, Error *error) {
    g_autoptr(Json) index = json_read_file(index_path, error);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    if (!index)
        return false;
    JSON_EACH (shard, json_get(index, "weight_map")) {
        if (!is_plain_name(shard))
            return error_set(error, ERROR_INPUT,
                             "%s: weight_map must name files in the same folder", index_path);
        if (g_hash_table_add(seen, shard->valuestring))
            g_strv_builder_add(shards, shard->valuestring);
    }
    return g_hash_table_size(seen) > 0 ||
           error_set(error, ERROR_INPUT, "%s has no weight_map; save the model again", index_path);
}

GStrv model_weight_shards(const char *folder, const char *name, Error *error) {
    g_autoptr(GStrvBuilder) shards = g_strv_builder_new();
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (!g_str_has_suffix(name, ".index.json"))
        g_strv_builder_add(shards, name);
    else if (!list_shards(path, shards, error))
        return NULL;
    return g_strv_builder_end(shards);
}

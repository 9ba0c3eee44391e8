#include "common/files.h"
#include "trial-runner/finetune/hub/model_files.h"
#include "trial-runner/finetune/tokenizers/folder.h"
#include "trial-runner/finetune/tokenizers/stages.h"

static bool write_file(const char *folder, const char *name, const char *data, size_t size,
                       Error *error) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return file_write(path, data, size, 0666, error);
}

static bool write_config(const char *folder, const Json *config, Error *error) {
    g_autofree char *path = g_build_filename(folder, "tokenizer_config.json", NULL);
    return json_write_file(path, config, 0666, error);
}

static bool copy_if_there(const char *from_folder, const char *name, const char *to_folder,
                          Error *error) {
    if (!name || !model_has_file(from_folder, name))
        return true;
    g_autofree char *path = g_build_filename(from_folder, name, NULL);
    g_autoptr(GBytes) bytes = model_file_map(path, error);
    return bytes && write_file(to_folder, name, g_bytes_get_data(bytes, NULL),
                               g_bytes_get_size(bytes), error);
}

/* The copy's tokenizer_config.json names the class, so it means the same beside any config.json. */
bool tokenizer_copy_files(const char *from_folder, const char *to_folder, Error *error) {
    const char *vocabulary = folder_vocabulary(from_folder, error);
    g_autoptr(Json) config = vocabulary ? folder_read_config(from_folder, error) : NULL;
    bool copied =
        config && write_config(to_folder, config, error) &&
        copy_if_there(from_folder, vocabulary, to_folder, error) &&
        copy_if_there(from_folder, model_vocabulary_partner(vocabulary), to_folder, error);
    for (const char *const *name = TOKENIZER_SETTINGS_FILES + 1; copied && *name; name++)
        copied = copy_if_there(from_folder, *name, to_folder, error);
    return copied;
}

bool tokenizer_save_learned(const Tokenizer *tokenizer, const char *folder, Error *error) {
    g_autoptr(Json) config = json_object();
    g_autoptr(GString) lines = g_string_new(NULL);
    json_set_string(config, "tokenizer_class", "BertTokenizer");
    json_set_bool(config, "do_lower_case", true);
    for (int32_t id = 0; (size_t)id < tokenizer_size(tokenizer); id++)
        g_string_append_printf(lines, "%s\n",
                               vocabulary_token(&tokenizer->model.vocabulary, id)->text);
    return write_config(folder, config, error) &&
           write_file(folder, "vocab.txt", lines->str, lines->len, error);
}

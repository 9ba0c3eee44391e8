#include "trial-runner/finetune/tokenizers/family.h"
#include "trial-runner/finetune/tokenizers/folder.h"
#include "trial-runner/finetune/tokenizers/stages.h"
#include "trial-runner/finetune/tokenizers/template_reader.h"

static bool read_stages(Tokenizer *tokenizer, const Json *description, Error *error) {
    WordModel *model = &tokenizer->model;
    if (!word_model_read(model, json_get(description, "model"), error))
        return false;
    tokenizer->normalizer = normalizer_new(json_get(description, "normalizer"), error);
    if (tokenizer->normalizer)
        tokenizer->splitter = splitter_new(json_get(description, "pre_tokenizer"), error);
    if (!tokenizer->splitter)
        return false;
    if (splitter_is_byte_level(tokenizer->splitter) != (model->kind == &BYTE_BPE))
        return refuse_unsupported(model->kind == &BYTE_BPE ? "character-level model"
                                                           : "byte-level model",
                                  model->kind->type, error);
    tokenizer->added = added_tokens_new(json_get(description, "added_tokens"), &model->vocabulary,
                                        tokenizer->normalizer);
    return template_read(&tokenizer->layouts, json_get(description, "post_processor"),
                         tokenizer->added, tokenizer_size(tokenizer), error);
}

static bool cuts_start(const Json *description, const Json *settings) {
    const char *side = json_string(json_get(description, "truncation"), "direction", "right");
    return g_ascii_strcasecmp(json_string(settings, "truncation_side", side), "left") == 0;
}

Tokenizer *tokenizer_build(Json *description, const Json *settings, const char *vocabulary,
                           Error *error) {
    g_autoptr(Tokenizer) tokenizer = g_new0(Tokenizer, 1);
    if (!family_complete(description, settings, vocabulary, error) ||
        !read_stages(tokenizer, description, error))
        return NULL;
    tokenizer->layouts.cuts_start = cuts_start(description, settings);
    tokenizer->closes_up_punctuation = json_bool(settings, "clean_up_tokenization_spaces", false) &&
                                       tokenizer->model.kind != &BYTE_BPE;
    return g_steal_pointer(&tokenizer);
}

Tokenizer *tokenizer_load(const char *folder, Error *error) {
    const char *vocabulary = folder_vocabulary(folder, error);
    g_autoptr(Json) settings = vocabulary ? folder_read_settings(folder, error) : NULL;
    g_autoptr(Json) description =
        settings ? folder_read_description(folder, vocabulary, error) : NULL;
    if (!description)
        return NULL;
    Tokenizer *tokenizer = tokenizer_build(description, settings, vocabulary, error);
    if (!tokenizer)
        error_prefix(error, "%s/%s", folder, vocabulary);
    return tokenizer;
}

void tokenizer_free(Tokenizer *tokenizer) {
    if (!tokenizer)
        return;
    added_tokens_free(tokenizer->added);
    normalizer_free(tokenizer->normalizer);
    splitter_free(tokenizer->splitter);
    word_model_clear(&tokenizer->model);
    g_free(tokenizer);
}

size_t tokenizer_size(const Tokenizer *tokenizer) {
    return tokenizer->model.vocabulary.tokens->len;
}

const TokenTemplate *tokenizer_template(const Tokenizer *tokenizer) {
    return &tokenizer->layouts;
}

char *tokenizer_decode(const Tokenizer *tokenizer, const int32_t *ids, size_t count) {
    const WordModel *model = &tokenizer->model;
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0, shown = 0; i < count; i++) {
        bool is_known = ids[i] >= 0 && (size_t)ids[i] < tokenizer_size(tokenizer);
        const Token *token = is_known ? vocabulary_token(&model->vocabulary, ids[i]) : NULL;
        if (token && token->text && !token->is_special)
            model->kind->decode(model, token->text, shown++ == 0, text);
    }
    if (tokenizer->closes_up_punctuation)
        close_up_punctuation(text, 0);
    return g_utf8_make_valid(text->str, (gssize)text->len);
}

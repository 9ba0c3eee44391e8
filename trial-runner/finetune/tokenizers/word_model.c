#include "trial-runner/finetune/tokenizers/word_model.h"

#include "trial-runner/finetune/tokenizers/steps.h"

const WordModelKind *word_model_kind(const Json *description) {
    static const WordModelKind *const kinds[] = {&WORDPIECE, &BYTE_BPE, &UNIGRAM};
    if (!json_get(description, "type"))
        return json_get(description, "merges")                 ? &BYTE_BPE
               : cJSON_IsArray(json_get(description, "vocab")) ? &UNIGRAM
                                                               : &WORDPIECE;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (step_is(description, kinds[i]->type))
            return kinds[i];
    return NULL;
}

bool word_model_read(WordModel *model, const Json *description, Error *error) {
    model->kind = word_model_kind(description);
    if (!model->kind)
        return refuse_unsupported("tokenizer model", json_string(description, "type", ""), error);
    if (json_bool(description, "byte_fallback", false))
        return refuse_unsupported("tokenizer option", "byte_fallback", error);
    return vocabulary_read(&model->vocabulary, json_get(description, "vocab"), error) &&
           model->kind->read(model, description, error);
}

void word_model_clear(WordModel *model) {
    vocabulary_clear(&model->vocabulary);
    pair_table_clear(&model->bpe.merges);
}

void close_up_punctuation(GString *text, size_t start) {
    static const char *const spaced[] = {" .",   " ?",  " !",  " ,",   " ' ",
                                         " n't", " 'm", " 's", " 've", " 're"};
    g_autoptr(GString) tail = g_string_new(text->str + start);
    for (size_t i = 0; i < G_N_ELEMENTS(spaced); i++) {
        g_autofree char *closed = g_strstrip(g_strdup(spaced[i]));
        g_string_replace(tail, spaced[i], closed, 0);
    }
    g_string_append(g_string_truncate(text, start), tail->str);
}

void *scratch_reserve(WordScratch *scratch, size_t size_bytes) {
    if (size_bytes > scratch->size_bytes) {
        g_free(scratch->memory);
        *scratch = (WordScratch){g_malloc(size_bytes), size_bytes};
    }
    return scratch->memory;
}

#include "trial-runner/finetune/tokenizers/family.h"

#include "trial-runner/finetune/tokenizers/sentencepiece.h"
#include "trial-runner/finetune/tokenizers/special_tokens.h"
#include "trial-runner/finetune/tokenizers/steps.h"
#include "trial-runner/finetune/tokenizers/word_model.h"

enum { XLM_DROPPED_PIECES = 3, XLM_UNKNOWN = 3, T5_EXTRA_IDS = 100, MAX_EXTRA_IDS = 10000 };

typedef struct {
    Json *normalizers, *splitters; /* arrays of steps to fill */
    const Json *settings, *charsmap;
} Stages;

typedef struct {
    const char *classes[3], *model_types[3], *vocabulary;
    const WordModelKind *kind;
    const char *processor;
    const char *specials[SPECIAL_COUNT];
    void (*build)(const Stages *stages);
    /* What the class adds to a SentencePiece model's pieces. */
    void (*extend)(Json *description, const Json *settings);
} Family;

static Json *add_step(Json *steps, const char *type) {
    Json *step = json_push(steps, json_object());
    json_set_string(step, "type", type);
    return step;
}

static void add_squeeze(Json *steps, const char *regex) {
    Json *step = add_step(steps, "Replace");
    json_set_string(json_add(step, "pattern", json_object()), "Regex", regex);
    json_set_string(step, "content", " ");
}

static void add_metaspace(const Stages *stages, const char *scheme_without_prefix) {
    bool prefix = json_bool(stages->settings, "add_prefix_space", true);
    json_set_string(add_step(stages->splitters, "Metaspace"), "prepend_scheme",
                    prefix ? "always" : scheme_without_prefix);
}

static void build_bert(const Stages *stages) {
    static const char *const options[][2] = {{"lowercase", "do_lower_case"},
                                             {"strip_accents", "strip_accents"},
                                             {"handle_chinese_chars", "tokenize_chinese_chars"}};
    Json *step = add_step(stages->normalizers, "BertNormalizer");
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        json_add(step, options[i][0], json_copy(json_get(stages->settings, options[i][1])));
    add_step(stages->splitters, "BertPreTokenizer");
}

static void build_roberta(const Stages *stages) {
    json_set_bool(add_step(stages->splitters, "ByteLevel"), "add_prefix_space",
                  json_bool(stages->settings, "add_prefix_space", false));
}

static void build_xlm_roberta(const Stages *stages) {
    json_push(stages->normalizers, json_copy(stages->charsmap));
    add_step(stages->splitters, "WhitespaceSplit");
    add_metaspace(stages, "never");
}

static void build_t5(const Stages *stages) {
    build_xlm_roberta(&(Stages){stages->normalizers, stages->splitters, NULL, stages->charsmap});
}

static void build_deberta(const Stages *stages) {
    if (json_bool(stages->settings, "do_lower_case", false))
        add_step(stages->normalizers, "Lowercase");
    json_push(stages->normalizers, json_copy(stages->charsmap));
    add_squeeze(stages->normalizers, stages->charsmap ? " {2,}" : "\\s{2,}|[\\n\\r\\t]");
    if (!stages->charsmap)
        add_step(stages->normalizers, "NFC");
    json_set_bool(add_step(stages->normalizers, "Strip"), "strip_left", false);
    if (json_bool(stages->settings, "split_by_punct", false))
        add_step(stages->splitters, "Punctuation");
    add_metaspace(stages, "first");
}

/* The ids are fairseq's, which has four tokens where SentencePiece has three. */
static void extend_xlm_roberta(Json *description, G_GNUC_UNUSED const Json *settings) {
    static const char *const first[] = {"<s>", "<pad>", "</s>", "<unk>"};
    Json *model = json_get(description, "model");
    g_autoptr(Json) pieces = json_take(model, "vocab");
    Json *vocab = json_add(model, "vocab", json_array());
    for (size_t i = 0; i < G_N_ELEMENTS(first); i++)
        sentencepiece_add_piece(vocab, first[i], 0);
    for (int i = 0; i < XLM_DROPPED_PIECES; i++)
        cJSON_DeleteItemFromArray(pieces, 0);
    while (pieces->child)
        json_push(vocab, cJSON_DetachItemFromArray(pieces, 0));
    sentencepiece_add_piece(vocab, "<mask>", 0);
    json_set_number(model, "unk_id", XLM_UNKNOWN);
}

static void extend_t5(Json *description, const Json *settings) {
    int64_t count = json_int(settings, "extra_ids", T5_EXTRA_IDS);
    for (int64_t i = MIN(count, MAX_EXTRA_IDS) - 1; i >= 0; i--) {
        g_autofree char *text = g_strdup_printf("<extra_id_%d>", (int)i);
        sentencepiece_add_piece(json_get(json_get(description, "model"), "vocab"), text, 0);
        special_token_add(json_get(description, "added_tokens"), text);
    }
}

#define BERT_SPECIALS "[UNK]", "[SEP]", "[PAD]", "[CLS]", "[MASK]"
#define ROBERTA_SPECIALS "<unk>", "</s>", "<pad>", "<s>", "<mask>"

static const Family FAMILIES[] = {
    {{"BertTokenizer", "DistilBertTokenizer"},
     {"bert", "distilbert"},
     "vocab.txt",
     &WORDPIECE,
     "BertProcessing",
     {NULL, NULL, BERT_SPECIALS},
     build_bert},
    {{"RobertaTokenizer"},
     {"roberta"},
     "vocab.json",
     &BYTE_BPE,
     "RobertaProcessing",
     {"<s>", "</s>", ROBERTA_SPECIALS},
     build_roberta},
    {{"XLMRobertaTokenizer"},
     {"xlm-roberta"},
     "sentencepiece.bpe.model",
     &UNIGRAM,
     "RobertaProcessing",
     {"<s>", "</s>", ROBERTA_SPECIALS},
     build_xlm_roberta,
     extend_xlm_roberta},
    {{"DebertaV2Tokenizer"},
     {"deberta-v2"},
     "spm.model",
     &UNIGRAM,
     "BertProcessing",
     {"[CLS]", "[SEP]", BERT_SPECIALS},
     build_deberta},
    {{"T5Tokenizer"},
     {"t5"},
     "spiece.model",
     &UNIGRAM,
     "T5Processing",
     {NULL, "</s>", "<unk>", NULL, "<pad>"},
     build_t5,
     extend_t5},
};

const char *family_class_of(const char *model_type) {
    for (const Family *family = FAMILIES; family < FAMILIES + G_N_ELEMENTS(FAMILIES); family++)
        for (size_t i = 0; family->model_types[i]; i++)
            if (g_str_equal(family->model_types[i], model_type))
                return family->classes[i];
    return NULL;
}

/* With no class, the file's name tells. */
static const Family *find_family(const char *class_name, const char *vocabulary) {
    size_t suffix = g_str_has_suffix(class_name, "Fast") ? strlen("Fast") : 0;
    g_autofree char *name = g_strndup(class_name, strlen(class_name) - suffix);
    for (const Family *family = FAMILIES; family < FAMILIES + G_N_ELEMENTS(FAMILIES); family++)
        if (*name ? g_strv_contains(family->classes, name)
                  : g_str_equal(family->vocabulary, vocabulary))
            return family;
    return NULL;
}

static const Json *find_charsmap(const Json *normalizer) {
    if (step_is(normalizer, "Precompiled"))
        return normalizer;
    JSON_EACH (step, json_get(normalizer, "normalizers"))
        if (step_is(step, "Precompiled"))
            return step;
    return NULL;
}

static Json *set_sequence(Json *description, const char *stage, const char *list_key) {
    Json *sequence = json_set(description, stage, json_object());
    json_set_string(sequence, "type", "Sequence");
    return json_add(sequence, list_key, json_array());
}

static void set_processor(const Family *family, Json *description, const Json *settings) {
    Json *processor = json_set(description, "post_processor", json_object());
    const char *cls = special_token_text(settings, SPECIAL_CLS, family->specials);
    const char *sep = special_token_text(
        settings, family->specials[SPECIAL_SEP] ? SPECIAL_SEP : SPECIAL_EOS, family->specials);
    json_set_string(processor, "type", family->processor);
    json_push(json_add(processor, "cls", json_array()), cJSON_CreateString(cls ? cls : ""));
    json_push(json_add(processor, "sep", json_array()), cJSON_CreateString(sep));
}

static void rebuild(const Family *family, Json *description, const Json *settings) {
    g_autoptr(Json) normalizer = json_take(description, "normalizer");
    Json *model = json_get(description, "model");
    family->build(&(Stages){set_sequence(description, "normalizer", "normalizers"),
                            set_sequence(description, "pre_tokenizer", "pretokenizers"), settings,
                            find_charsmap(normalizer)});
    set_processor(family, description, settings);
    json_set_bool(model, "byte_fallback", false);
    if (family->kind == &WORDPIECE)
        json_set_string(model, "unk_token",
                        special_token_text(settings, SPECIAL_UNK, family->specials));
}

bool family_complete(Json *description, const Json *settings, const char *vocabulary,
                     Error *error) {
    const char *class_name = json_string(settings, "tokenizer_class", "");
    const Family *family = find_family(class_name, vocabulary);
    const Json *model = json_get(description, "model");
    bool is_whole = g_str_equal(vocabulary, "tokenizer.json");
    if (!cJSON_IsObject(model))
        return error_set(error, ERROR_INPUT, "it has no \"model\"; save the tokenizer again");
    if (family && family->kind != word_model_kind(model))
        family = NULL;
    if (!family && !is_whole)
        return refuse_unsupported("tokenizer class", class_name, error);
    if (family && family->extend && !is_whole)
        family->extend(description, settings);
    if (family)
        rebuild(family, description, settings);
    special_tokens_complete(description, settings, family ? family->specials : NULL);
    return true;
}

#include "tests/support/support.h"
#include "trial-runner/finetune/tokenizers/tokenizer.h"

enum { MAX_LENGTH = 64, THREADS = 3, MEGABYTE = 1 << 20 };

static const char *const LAYOUTS[] = {"bert-vocab-txt",
                                      "distilbert-cased",
                                      "custom",
                                      "roberta-merges-txt",
                                      "roberta-prefix-space",
                                      "deberta",
                                      "deberta-lower",
                                      "xlm-roberta",
                                      "t5",
                                      "t5-json"};

static const char *fixture(const char *name) {
    return source_path(test_format("tests/tokenizers/fixtures/tokenizers/%s", name));
}

static const Json *cases(void) {
    return parse_json(read_text(fixture("cases.json")));
}

static const Json *expected(const char *layout) {
    return parse_json(read_text(test_format("%s/expected.json", fixture(layout))));
}

static const char *text_at(const Json *object, const char *key, int index) {
    return cJSON_GetStringValue(cJSON_GetArrayItem(json_get(object, key), index));
}

static const Tokenizer *load(const char *folder) {
    Error error;
    Tokenizer *tokenizer = tokenizer_load(folder, &error);
    assert_ok(tokenizer, error);
    return test_keep(tokenizer, (GDestroyNotify)tokenizer_free);
}

static TokenEncoder *encoder_of(const Tokenizer *tokenizer) {
    return test_keep(token_encoder_new(tokenizer), (GDestroyNotify)token_encoder_free);
}

static TokenSpan encode(TokenEncoder *encoder, const char *text) {
    GArray *ids =
        test_keep(g_array_new(false, false, sizeof(int32_t)), (GDestroyNotify)g_array_unref);
    token_encode(encoder, text, strlen(text), ids);
    return (TokenSpan){(int32_t *)ids->data, ids->len};
}

static const char *spaced(TokenSpan span) {
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < span.count; i++)
        g_string_append_printf(text, i ? " %d" : "%d", span.ids[i]);
    return test_keep(g_string_free(text, false), g_free);
}

static const char *decode(const Tokenizer *tokenizer, TokenSpan span) {
    return test_keep(tokenizer_decode(tokenizer, span.ids, span.count), g_free);
}

/* The second round meets the encoder's cache. */
static void assert_texts_match(const Tokenizer *tokenizer, const Json *want) {
    TokenEncoder *encoder = encoder_of(tokenizer);
    const Json *given = cases();
    ck_assert_int_eq(tokenizer_size(tokenizer), json_int(want, "size", 0));
    for (int round = 0; round < 2; round++)
        for (int i = 0; text_at(want, "ids", i); i++) {
            TokenSpan ids = encode(encoder, text_at(given, "texts", i));
            ck_assert_str_eq(spaced(ids), text_at(want, "ids", i));
            ck_assert_str_eq(decode(tokenizer, ids), text_at(want, "decoded", i));
        }
}

START_TEST(ids_and_decoded_text_match_transformers) {
    assert_texts_match(load(fixture(LAYOUTS[_i])), expected(LAYOUTS[_i]));
}
END_TEST

START_TEST(cut_inputs_match_transformers) {
    const Tokenizer *tokenizer = load(fixture(LAYOUTS[_i]));
    const TokenTemplate *layouts = tokenizer_template(tokenizer);
    const Json *given = cases(), *want = expected(LAYOUTS[_i]);
    TokenEncoder *encoder = encoder_of(tokenizer);
    size_t max_length = json_int(given, "max_length", 0);
    int32_t ids[MAX_LENGTH], types[MAX_LENGTH];
    for (int i = 0; text_at(want, "pairs", i); i++) {
        TokenSpan first = encode(encoder, text_at(given, "texts", i));
        TokenSpan second = encode(encoder, text_at(given, "texts", i + 1));
        size_t count = template_assemble(layouts, &first, NULL, max_length, ids, NULL);
        ck_assert_str_eq(spaced((TokenSpan){ids, count}), text_at(want, "singles", i));
        count = template_assemble(layouts, &first, &second, max_length, ids, types);
        ck_assert_str_eq(spaced((TokenSpan){ids, count}), text_at(want, "pairs", i));
        ck_assert_str_eq(spaced((TokenSpan){types, count}), text_at(want, "types", i));
    }
}
END_TEST

START_TEST(a_saved_tokenizer_is_the_same_without_config_json) {
    Error error;
    assert_ok(tokenizer_copy_files(fixture(LAYOUTS[_i]), ".", &error), error);
    assert_texts_match(load("."), expected(LAYOUTS[_i]));
}
END_TEST

START_TEST(a_vocabulary_saved_on_windows_reads_the_same) {
    run_ok("cp '%s'/*.json . && sed '1s/^/\\xef\\xbb\\xbf/; s/$/\\r/' '%s/vocab.txt' >vocab.txt",
           fixture(LAYOUTS[0]), fixture(LAYOUTS[0]));
    assert_texts_match(load("."), expected(LAYOUTS[0]));
}
END_TEST

static void *encode_numbers(void *tokenizer) {
    g_autoptr(TokenEncoder) encoder = token_encoder_new(tokenizer);
    GArray *ids = g_array_new(false, false, sizeof(int32_t));
    for (int i = 0; i < 5000; i++) {
        g_autofree char *text = g_strdup_printf("Café %x  and ﬁne %d", i, i);
        token_encode(encoder, text, strlen(text), ids);
    }
    return g_bytes_new_with_free_func(ids->data, ids->len * sizeof(int32_t),
                                      (GDestroyNotify)g_array_unref, ids);
}

START_TEST(threads_share_a_tokenizer) {
    void *tokenizer = (void *)load(fixture(LAYOUTS[_i]));
    GThread *threads[THREADS];
    g_autoptr(GBytes) alone = encode_numbers(tokenizer);
    for (int i = 0; i < THREADS; i++)
        threads[i] = g_thread_new(NULL, encode_numbers, tokenizer);
    for (int i = 0; i < THREADS; i++) {
        g_autoptr(GBytes) together = g_thread_join(threads[i]);
        ck_assert(g_bytes_equal(together, alone));
    }
}
END_TEST

/* Quadratic work on these would take hours. */
START_TEST(a_megabyte_with_no_word_break_is_encoded) {
    static const char *const units[] = {"ab", " ", "\u0323\u0301\u0316"};
    TokenEncoder *encoder = encoder_of(load(fixture(LAYOUTS[_i])));
    TokenSpan end = encode(encoder, "and the");
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        while (text->len < MEGABYTE)
            g_string_append(text, units[i]);
        TokenSpan all = encode(encoder, g_string_append(text, " and the")->str);
        ck_assert_int_eq(all.ids[all.count - 1], end.ids[end.count - 1]);
    }
}
END_TEST

START_TEST(decoding_skips_ids_that_name_no_token) {
    const Tokenizer *tokenizer = load(fixture("t5"));
    int32_t ids[] = {-1, (int32_t)tokenizer_size(tokenizer), 0,
                     encode(encoder_of(tokenizer), "the").ids[0], 1};
    ck_assert_str_eq(decode(tokenizer, (TokenSpan){ids, G_N_ELEMENTS(ids)}), "the");
}
END_TEST

static const Tokenizer *learn(const char *const *texts, size_t count, size_t max_size) {
    return test_keep(tokenizer_learn(texts, count, max_size), (GDestroyNotify)tokenizer_free);
}

START_TEST(a_learned_vocabulary_keeps_common_words_whole_and_spells_the_rest) {
    static const char *const texts[] = {"The card is walking", "the CARD was talking",
                                        "café jumping!"};
    Error error;
    const Tokenizer *learned = learn(texts, G_N_ELEMENTS(texts), 100);
    TokenEncoder *encoder = encoder_of(learned);
    TokenSpan unseen = encode(encoder, "the Cards trading!");
    ck_assert_uint_eq(encode(encoder, "the card").count, 2);
    ck_assert_uint_eq(encode(encoder, "carding").count, 2);
    ck_assert_str_eq(decode(learned, unseen), "the cards trading!");
    assert_ok(tokenizer_save_learned(learned, ".", &error), error);
    ck_assert(g_str_has_prefix(read_text("vocab.txt"), "[PAD]\n"));
    ck_assert_str_eq(spaced(encode(encoder_of(load(".")), "the Cards trading!")), spaced(unseen));
}
END_TEST

START_TEST(a_learned_vocabulary_keeps_to_its_size_in_any_order) {
    enum { COUNT = 3000, SIZE = 120 };
    const char *texts[COUNT], *reversed[COUNT];
    for (int i = 0; i < COUNT; i++)
        reversed[COUNT - 1 - i] = texts[i] = test_format("w%d x%d", i % 500, i);
    const Tokenizer *one = learn(texts, COUNT, SIZE), *other = learn(reversed, COUNT, SIZE);
    ck_assert_uint_eq(tokenizer_size(one), SIZE);
    ck_assert_str_eq(spaced(encode(encoder_of(one), "w1 w499 x2999")),
                     spaced(encode(encoder_of(other), "w1 w499 x2999")));
    ck_assert_uint_eq(encode(encoder_of(learn(NULL, 0, SIZE)), "unknown").count, 1);
}
END_TEST

/* A layout, what is done to a copy of it, and part of the message. */
static const char *const FAULTS[][3] = {
    {"t5", "rm spiece.model", "has no tokenizer.json"},
    {"t5", "truncate -s 1000 spiece.model", "spiece.model: it is cut short"},
    {"t5", "echo 'version https://git-lfs' >spiece.model", "git lfs pull"},
    {"t5", "echo '[' >tokenizer_config.json", "tokenizer_config.json: line 2"},
    {"t5-json", "truncate -s 1000 tokenizer.json", "tokenizer.json: column"},
    {"t5-json", "echo '{}' >tokenizer.json", "tokenizer.json: it has no \"model\""},
    {"t5-json", "sed -i 's/charsmap\":\"/&zzzz/' tokenizer.json", "character map is damaged"},
    {"t5-json", "sed -i 's/\"unk_id\":2/\"unk_id\":9999/' tokenizer.json", "no token for unknown"},
    {"bert-vocab-txt", "sed -i /UNK/d vocab.txt", "vocab.txt: its vocabulary has no [UNK]"},
    {"bert-vocab-txt", "printf '\\351' >>vocab.txt", "vocab.txt: not UTF-8"},
    {"bert-vocab-txt", "echo '{\"tokenizer_class\": \"BertJapaneseTokenizer\"}' >config.json",
     "\"BertJapaneseTokenizer\"; train this model with your own script"},
    {"roberta-merges-txt", "rm merges.txt", "merges.txt"},
    {"roberta-merges-txt", "echo 'no such' >>merges.txt", "isn't of two tokens"},
    {"custom", "sed -i s/NFKD/Nmt/ tokenizer.json", "normalizer \"Nmt\""},
    {"custom", "sed -i s/Whitespace/Digits/ tokenizer.json", "pre-tokenizer \"Digits\""},
    {"custom", "sed -i 's/\"ids\":.2/&000/' tokenizer.json", "known special tokens"},
    {"custom", "sed -i 's/\"the\":/&-/' tokenizer.json", "isn't a token with an id"},
};

START_TEST(a_faulty_file_is_named_with_its_fault) {
    Error error;
    run_ok("cp '%s'/* . && %s", fixture(FAULTS[_i][0]), FAULTS[_i][1]);
    ck_assert_ptr_null(tokenizer_load(".", &error));
    assert_contains(error.message, FAULTS[_i][2]);
    ck_assert_int_eq(error.kind, ERROR_INPUT);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("tokenizers");
    TCase *tests = test_case(suite, "tokenizers");
    const int layouts = G_N_ELEMENTS(LAYOUTS);
    tcase_add_loop_test(tests, ids_and_decoded_text_match_transformers, 0, layouts);
    tcase_add_loop_test(tests, cut_inputs_match_transformers, 0, layouts);
    tcase_add_loop_test(tests, a_saved_tokenizer_is_the_same_without_config_json, 0, layouts);
    tcase_add_test(tests, a_vocabulary_saved_on_windows_reads_the_same);
    tcase_add_loop_test(tests, threads_share_a_tokenizer, 0, layouts);
    tcase_add_loop_test(tests, a_megabyte_with_no_word_break_is_encoded, 0, layouts);
    tcase_add_test(tests, decoding_skips_ids_that_name_no_token);
    tcase_add_test(tests, a_learned_vocabulary_keeps_common_words_whole_and_spells_the_rest);
    tcase_add_test(tests, a_learned_vocabulary_keeps_to_its_size_in_any_order);
    tcase_add_loop_test(tests, a_faulty_file_is_named_with_its_fault, 0, G_N_ELEMENTS(FAULTS));
    return suite;
}

/* Any one file of a tokenizer's folder. The input takes the place of each file that starts
 * the same way, in a copy of its fixture. */
#include <string.h>
#include <sys/stat.h>

#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/round_trip.h"

#define TEXT "  It's Cafe\u0301 [MASK] <mask> NewWord 中文 ﬁne 12.5\t😀</s> "

/* A fixture, the file to replace, and how that starts. */
static const char *const TARGETS[][3] = {
    {"custom", "tokenizer.json", "{\"v"},
    {"t5-json", "tokenizer.json", "{\"v"},
    {"roberta-prefix-space", "tokenizer.json", "{\"v"},
    {"xlm-roberta", "sentencepiece.bpe.model", "\n"},
    {"t5", "spiece.model", "\n"},
    {"t5", "tokenizer_config.json", "{\"e"},
    {"deberta", "tokenizer_config.json", "{\"d"},
    {"bert-vocab-txt", "vocab.txt", "["},
    {"bert-vocab-txt", "added_tokens.json", "{\"n"},
    {"roberta-merges-txt", "vocab.json", "{\"<"},
    {"roberta-merges-txt", "merges.txt", "#"},
};

/* scripts/fuzz starts each harness in a scratch folder. */
static char *folder_for(size_t target) {
    char *folder = g_strdup_printf("folder-%zu", target);
    g_autofree char *fixture = g_build_filename(FIXTURES_DIR, TARGETS[target][0], NULL);
    Error error;
    if (mkdir(folder, 0700) == 0 && !tokenizer_copy_files(fixture, folder, &error))
        g_error("%s", error.message);
    return folder;
}

static void try_as(size_t target, const uint8_t *data, size_t size) {
    g_autofree char *folder = folder_for(target);
    g_autofree char *path = g_build_filename(folder, TARGETS[target][1], NULL);
    g_file_set_contents_full(path, (const char *)data, (gssize)size, 0, 0600, NULL);
    g_autoptr(Tokenizer) tokenizer = tokenizer_load(folder, &(Error){0});
    g_autoptr(TokenEncoder) encoder = tokenizer ? token_encoder_new(tokenizer) : NULL;
    if (tokenizer)
        round_trip(tokenizer, encoder, TEXT, strlen(TEXT));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (size_t target = 0; target < G_N_ELEMENTS(TARGETS); target++) {
        const char *start = TARGETS[target][2];
        if (size >= strlen(start) && memcmp(data, start, strlen(start)) == 0)
            try_as(target, data, size);
    }
    return 0;
}

/* Any valid text, through each kind of tokenizer, and through one that is learned from it. */
#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/round_trip.h"

/* Longer texts reach no more code, and slow the search. */
enum { MAX_BYTES = 128 };

static const char *const FIXTURES[] = {"bert-vocab-txt", "custom", "roberta-prefix-space",
                                       "deberta-lower", "t5"};

static void try_fixture(size_t index, const char *text) {
    static Tokenizer *tokenizers[G_N_ELEMENTS(FIXTURES)];
    static TokenEncoder *encoders[G_N_ELEMENTS(FIXTURES)];
    if (!tokenizers[index]) {
        g_autofree char *folder = g_build_filename(FIXTURES_DIR, FIXTURES[index], NULL);
        Error error;
        tokenizers[index] = tokenizer_load(folder, &error);
        if (!tokenizers[index])
            g_error("%s", error.message);
        encoders[index] = token_encoder_new(tokenizers[index]);
    }
    /* With no NUL after it, so that reading past the end shows. */
    g_autofree char *exact = g_memdup2(text, MAX(strlen(text), 1));
    round_trip(tokenizers[index], encoders[index], exact, strlen(text));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *text = g_utf8_make_valid((const char *)data, (gssize)MIN(size, MAX_BYTES));
    for (size_t index = 0; index < G_N_ELEMENTS(FIXTURES); index++)
        try_fixture(index, text);
    tokenizer_free(tokenizer_learn((const char *[]){text}, 1, 100));
    return 0;
}

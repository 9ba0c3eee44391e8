#include "tests/fuzz/round_trip.h"

enum { MAX_LENGTH = 16 };

static void assert_known(const Tokenizer *tokenizer, const int32_t *ids, size_t count) {
    for (size_t i = 0; i < count; i++)
        g_assert_cmpuint((size_t)ids[i], <, tokenizer_size(tokenizer));
}

void round_trip(const Tokenizer *tokenizer, TokenEncoder *encoder, const char *text,
                size_t length) {
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(int32_t));
    int32_t input[MAX_LENGTH], types[MAX_LENGTH];
    token_encode(encoder, text, length, ids);
    TokenSpan span = {(int32_t *)ids->data, ids->len};
    assert_known(tokenizer, span.ids, span.count);
    assert_known(
        tokenizer, input,
        template_assemble(tokenizer_template(tokenizer), &span, &span, MAX_LENGTH, input, types));
    g_free(tokenizer_decode(tokenizer, span.ids, span.count));
}

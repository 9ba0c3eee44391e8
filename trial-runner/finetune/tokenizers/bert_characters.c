#include "trial-runner/finetune/tokenizers/bert_characters.h"

#include "trial-runner/finetune/tokenizers/bert_ranges.h"

bool is_chinese(int32_t c) {
    static const int32_t blocks[][2] = {{0x3400, 0x4dbf},   {0x4e00, 0x9fff},   {0xf900, 0xfaff},
                                        {0x20000, 0x2a6df}, {0x2a700, 0x2b81f}, {0x2b920, 0x2ceaf},
                                        {0x2f800, 0x2fa1f}};
    for (size_t i = 0; i < G_N_ELEMENTS(blocks) && c >= blocks[i][0]; i++)
        if (c <= blocks[i][1])
            return true;
    return false;
}

static bool is_of_class(int32_t c, CharClass wanted) {
    const CharRange *range = CHAR_RANGES;
    for (size_t count = G_N_ELEMENTS(CHAR_RANGES); count > 1; count -= count / 2)
        range += range[count / 2].first <= c ? count / 2 : 0;
    return c <= range->last && range->class == wanted;
}

bool is_accent(int32_t c) {
    return is_of_class(c, ACCENT);
}

bool is_unwanted(int32_t c) {
    return is_of_class(c, DROP);
}

bool is_punctuation(int32_t c) {
    return c < 0x80 ? g_ascii_ispunct(c) : is_of_class(c, PUNCT);
}

#include "trial-runner/finetune/tokenizers/bert_characters.h"

bool is_chinese(int32_t c) {
    static const int32_t blocks[][2] = {{0x3400, 0x4dbf},   {0x4e00, 0x9fff},   {0xf900, 0xfaff},
                                        {0x20000, 0x2a6df}, {0x2a700, 0x2b81f}, {0x2b920, 0x2ceaf},
                                        {0x2f800, 0x2fa1f}};
    for (size_t i = 0; i < G_N_ELEMENTS(blocks) && c >= blocks[i][0]; i++)
        if (c <= blocks[i][1])
            return true;
    return false;
}

bool is_accent(int32_t c) {
    return utf8proc_category(c) == UTF8PROC_CATEGORY_MN;
}

bool is_unwanted(int32_t c) {
    if (c == '\t' || c == '\n' || c == '\r')
        return false;
    return c == 0xfffd || is_in_categories(c, UTF8PROC_CATEGORY_CC, UTF8PROC_CATEGORY_CO);
}

bool is_punctuation(int32_t c) {
    return c < 0x80 ? g_ascii_ispunct(c)
                    : is_in_categories(c, UTF8PROC_CATEGORY_PC, UTF8PROC_CATEGORY_PO);
}

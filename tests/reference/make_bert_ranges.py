"""Prints trial-runner/finetune/tokenizers/bert_ranges.h, by trying every character on the
`tokenizers` library. Pass the output through clang-format."""

from itertools import groupby

from tokenizers.normalizers import BertNormalizer
from tokenizers.pre_tokenizers import BertPreTokenizer

PLAIN = {"handle_chinese_chars": False, "lowercase": False}
CLEAN = BertNormalizer(clean_text=True, strip_accents=False, **PLAIN)
UNACCENT = BertNormalizer(clean_text=False, strip_accents=True, **PLAIN)
SPLIT = BertPreTokenizer()
HEAD = """/* Written by tests/reference/make_bert_ranges.py. */
#pragma once

#include <stdint.h>

typedef enum { DROP, ACCENT, PUNCT } CharClass;

typedef struct {
    int32_t first, last;
    CharClass class;
} CharRange;

/* In order, from U+0000. */
static const CharRange CHAR_RANGES[] = {"""


def class_of(code):
    if 0xD800 <= code <= 0xDFFF:
        return None
    if not CLEAN.normalize_str(chr(code)):
        return "DROP"
    if not UNACCENT.normalize_str(chr(code)):
        return "ACCENT"
    return "PUNCT" if len(SPLIT.pre_tokenize_str(f"a{chr(code)}b")) == 3 else None


def main():
    print(HEAD)
    for name, group in groupby(range(0x110000), class_of):
        codes = list(group)
        if name:
            print(f"{{{codes[0]:#06x}, {codes[-1]:#06x}, {name}}},")
    print("};")


if __name__ == "__main__":
    main()

/* Makes a model's input from encoded texts: cuts them to max_length as Transformers' longest_first
 * does, and adds the special tokens and type ids. A template holds no pointers, so it can be
 * copied, and stored as bytes beside the encoded texts. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TEMPLATE_MAX_SLOTS = 12, SLOT_FIRST_TEXT = -1, SLOT_SECOND_TEXT = -2 };

typedef struct {
    int32_t token; /* a special token's id, SLOT_FIRST_TEXT or SLOT_SECOND_TEXT */
    int32_t type;
} TemplateSlot;

typedef struct {
    TemplateSlot slots[TEMPLATE_MAX_SLOTS];
    int32_t count;
} TemplateLayout;

typedef struct {
    TemplateLayout single, pair;
    int32_t cuts_start; /* truncation_side is left */
} TokenTemplate;

typedef struct {
    const int32_t *ids;
    size_t count;
} TokenSpan;

/* The special tokens that an input gains. max_length must be above this. */
size_t template_overhead(const TokenTemplate *layouts, bool is_pair);

/* Writes at most max_length ids, and as many type ids unless `types` is NULL, and returns how many:
 * the lesser of max_length and the texts' counts plus the overhead. `second` is NULL for one text.
 * Type ids are the tokenizer's; a model with type_vocab_size under 2 ignores them. */
size_t template_assemble(const TokenTemplate *layouts, const TokenSpan *first,
                         const TokenSpan *second, size_t max_length, int32_t *ids, int32_t *types);

#include "trial-runner/finetune/tokenizers/template.h"

#include <glib.h>

size_t template_overhead(const TokenTemplate *layouts, bool is_pair) {
    return is_pair ? (size_t)layouts->pair.count - 2 : (size_t)layouts->single.count - 1;
}

/* The shorter text stays whole if it takes no more than half the room. Otherwise each gets half,
 * and an odd token goes to the longer text, or to the second of two equals. */
static void share_room(size_t *first, size_t *second, size_t room) {
    if (*first + *second <= room)
        return;
    size_t *shorter = *first > *second ? second : first;
    size_t *longer = *first > *second ? first : second;
    *shorter = MIN(*shorter, room / 2);
    *longer = room - *shorter;
}

static void cut_to(TokenSpan *text, size_t count, bool cuts_start) {
    if (cuts_start && count < text->count)
        text->ids += text->count - count;
    text->count = count;
}

size_t template_assemble(const TokenTemplate *layouts, const TokenSpan *first,
                         const TokenSpan *second, size_t max_length, int32_t *ids, int32_t *types) {
    const TemplateLayout *layout = second ? &layouts->pair : &layouts->single;
    TokenSpan a = *first, b = second ? *second : (TokenSpan){0};
    size_t a_count = a.count, b_count = b.count, length = 0;
    share_room(&a_count, &b_count,
               max_length - MIN(max_length, template_overhead(layouts, second != NULL)));
    cut_to(&a, a_count, layouts->cuts_start);
    cut_to(&b, b_count, layouts->cuts_start);
    for (const TemplateSlot *slot = layout->slots; slot < layout->slots + layout->count; slot++) {
        TokenSpan part = slot->token == SLOT_FIRST_TEXT    ? a
                         : slot->token == SLOT_SECOND_TEXT ? b
                                                           : (TokenSpan){&slot->token, 1};
        for (size_t i = 0; i < part.count && length < max_length; i++, length++) {
            ids[length] = part.ids[i];
            if (types)
                types[length] = slot->type;
        }
    }
    return length;
}

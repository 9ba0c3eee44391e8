#include "trial-runner/finetune/tokenizers/template_reader.h"

#include "trial-runner/finetune/tokenizers/steps.h"

enum { NO_TOKEN = -3, MAX_TYPE = 255 };

/* A slot that is wrong or doesn't fit makes the layout one that is_sound refuses. */
static void add_slot(TemplateLayout *layout, int32_t token, int64_t type) {
    if (layout->count == TEMPLATE_MAX_SLOTS || type < 0 || type > MAX_TYPE)
        layout->slots[0].token = NO_TOKEN;
    else
        layout->slots[layout->count++] = (TemplateSlot){token, (int32_t)type};
}

static int32_t id_in(const Json *id) {
    return cJSON_IsNumber(id) && id->valueint >= 0 ? id->valueint : NO_TOKEN;
}

/* From [text, id] or [text]. */
static int32_t id_of(const Json *token, const AddedTokens *added) {
    const Json *text = json_first(token);
    if (!cJSON_IsString(text))
        return NO_TOKEN;
    int32_t id = text->next ? id_in(text->next) : added_token_id(added, text->valuestring);
    return id < 0 ? NO_TOKEN : id;
}

/* C and S are "cls" and "sep", A and B are the texts, and a bar starts type 1. */
static TemplateLayout spell_layout(const char *letters, const Json *step,
                                   const AddedTokens *added) {
    TemplateLayout layout = {0};
    for (int type = 0; *letters; letters++) {
        if (*letters == '|')
            type = 1;
        else if (*letters == 'A' || *letters == 'B')
            add_slot(&layout, *letters == 'A' ? SLOT_FIRST_TEXT : SLOT_SECOND_TEXT, type);
        else
            add_slot(&layout, id_of(json_get(step, *letters == 'C' ? "cls" : "sep"), added), type);
    }
    return layout;
}

static TemplateLayout read_layout(const Json *step, const char *key) {
    TemplateLayout layout = {0};
    JSON_EACH (item, json_get(step, key)) {
        const Json *slot = json_first(item);
        const char *name = json_string(slot, "id", "");
        const Json *ids = json_get(json_get(json_get(step, "special_tokens"), name), "ids");
        int64_t type = json_int(slot, "type_id", 0);
        if (json_get(item, "Sequence"))
            add_slot(&layout, g_str_equal(name, "A") ? SLOT_FIRST_TEXT : SLOT_SECOND_TEXT, type);
        else
            add_slot(&layout, cJSON_GetArraySize(ids) == 1 ? id_in(ids->child) : NO_TOKEN, type);
    }
    return layout;
}

static bool read_step(TokenTemplate *layouts, const Json *step, const AddedTokens *added,
                      Error *error) {
    /* T5Processing is our own name: only a tokenizer class asks for it. */
    static const char *const fixed[][3] = {{"BertProcessing", "CAS", "CAS|BS"},
                                           {"RobertaProcessing", "CAS", "CASSBS"},
                                           {"T5Processing", "AS", "ASBS"}};
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        if (step_is(step, fixed[i][0])) {
            layouts->single = spell_layout(fixed[i][1], step, added);
            layouts->pair = spell_layout(fixed[i][2], step, added);
            return true;
        }
    if (!step_is(step, "TemplateProcessing"))
        return step_is(step, "ByteLevel") ||
               refuse_unsupported("post-processor", json_string(step, "type", ""), error);
    layouts->single = read_layout(step, "single");
    layouts->pair = read_layout(step, "pair");
    return true;
}

static bool is_sound(const TemplateLayout *layout, int second_texts, size_t token_count) {
    int firsts = 0, seconds = 0, specials = 0;
    for (const TemplateSlot *slot = layout->slots; slot < layout->slots + layout->count; slot++) {
        firsts += slot->token == SLOT_FIRST_TEXT;
        seconds += slot->token == SLOT_SECOND_TEXT;
        specials += slot->token >= 0 && (size_t)slot->token < token_count;
    }
    return firsts == 1 && seconds == second_texts && firsts + seconds + specials == layout->count;
}

bool template_read(TokenTemplate *layouts, const Json *description, const AddedTokens *added,
                   size_t token_count, Error *error) {
    Steps steps = {0};
    if (!steps_flatten(description, "processors", &steps, error))
        return false;
    for (size_t i = 0; i < steps.count; i++)
        if (!read_step(layouts, steps.items[i], added, error))
            return false;
    return (layouts->single.count > 1 && is_sound(&layouts->single, 0, token_count) &&
            is_sound(&layouts->pair, 1, token_count)) ||
           error_set(error, ERROR_INPUT,
                     "its post_processor must put known special tokens, such as [CLS] and [SEP], "
                     "around each text");
}

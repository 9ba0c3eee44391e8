#include "trial-runner/finetune/tokenizers/sentencepiece.h"

#include <math.h>
#include <string.h>

#include "trial-runner/finetune/tokenizers/special_tokens.h"
#include "trial-runner/finetune/tokenizers/steps.h"

/* Field numbers and values from sentencepiece_model.proto. */
enum { MODEL_PIECE = 1, MODEL_TRAINER = 2, MODEL_NORMALIZER = 3 };
enum { PIECE_TEXT = 1, PIECE_SCORE = 2, PIECE_TYPE = 3, TRAINER_TYPE = 3, NORMALIZER_MAP = 2 };
enum { TYPE_UNIGRAM = 1, TYPE_UNKNOWN = 2, TYPE_CONTROL = 3 };
enum { WIRE_VARINT = 0, WIRE_64_BITS = 1, WIRE_BYTES = 2, WIRE_32_BITS = 5 };

typedef struct {
    const uint8_t *at, *end;
} Message;

typedef struct {
    uint64_t number, value;
    Message bytes;
} Field;

typedef struct {
    Json *description, *model, *vocab, *added;
    int piece_count;
    bool is_unigram, has_normalizer;
} Reading;

static bool read_varint(Message *message, uint64_t *value) {
    *value = 0;
    for (int shift = 0; shift < 64 && message->at < message->end; shift += 7) {
        *value |= (uint64_t)(*message->at & 0x7f) << shift;
        if (*message->at++ < 0x80)
            return true;
    }
    return false;
}

static bool read_field(Message *message, Field *field) {
    uint64_t tag = 0;
    if (!read_varint(message, &tag))
        return false;
    uint64_t wire = tag & 7, size = wire == WIRE_64_BITS ? 8 : wire == WIRE_32_BITS ? 4 : 0;
    *field = (Field){.number = tag >> 3};
    bool known = size > 0 || (wire == WIRE_VARINT && read_varint(message, &field->value)) ||
                 (wire == WIRE_BYTES && read_varint(message, &size));
    if (!known || size > (size_t)(message->end - message->at))
        return false;
    field->bytes = (Message){message->at, message->at + size};
    message->at += size;
    return true;
}

/* Keeps the fields whose numbers are under `count`, by number. */
static bool read_fields(Message message, Field *fields, size_t count) {
    for (Field field; message.at < message.end;) {
        if (!read_field(&message, &field))
            return false;
        if (field.number < count)
            fields[field.number] = field;
    }
    return true;
}

static size_t size_of(const Field *field) {
    return (size_t)(field->bytes.end - field->bytes.at);
}

void sentencepiece_add_piece(Json *vocab, const char *text, double score) {
    Json *entry = json_push(vocab, json_array());
    json_push(entry, cJSON_CreateString(text));
    json_push(entry, cJSON_CreateNumber(score));
}

static void add_piece(Reading *reading, const char *text, float score, uint64_t type) {
    sentencepiece_add_piece(reading->vocab, text, score);
    if (type == TYPE_UNKNOWN)
        json_set_number(reading->model, "unk_id", reading->piece_count);
    if (type == TYPE_CONTROL)
        special_token_add(reading->added, text);
    reading->piece_count++;
}

static bool read_piece(Reading *reading, Message message) {
    Field fields[PIECE_TYPE + 1] = {0};
    float score = 0;
    if (!read_fields(message, fields, G_N_ELEMENTS(fields)) || !size_of(&fields[PIECE_TEXT]))
        return false;
    if (size_of(&fields[PIECE_SCORE]) == sizeof score)
        memcpy(&score, fields[PIECE_SCORE].bytes.at, sizeof score);
    g_autofree char *text =
        g_strndup((const char *)fields[PIECE_TEXT].bytes.at, size_of(&fields[PIECE_TEXT]));
    add_piece(reading, text, score, fields[PIECE_TYPE].value);
    return isfinite(score) && g_utf8_validate(text, -1, NULL);
}

static bool read_trainer(Reading *reading, Message message) {
    Field fields[TRAINER_TYPE + 1] = {[TRAINER_TYPE].value = TYPE_UNIGRAM};
    bool read = read_fields(message, fields, G_N_ELEMENTS(fields));
    reading->is_unigram = fields[TRAINER_TYPE].value == TYPE_UNIGRAM;
    return read;
}

static bool read_normalizer(Reading *reading, Message message) {
    Field fields[NORMALIZER_MAP + 1] = {0};
    const Field *map = &fields[NORMALIZER_MAP];
    reading->has_normalizer = read_fields(message, fields, G_N_ELEMENTS(fields));
    if (size_of(map) > 0) {
        Json *step = json_set(reading->description, "normalizer", json_object());
        g_autofree char *base64 = g_base64_encode(map->bytes.at, size_of(map));
        json_set_string(step, "type", "Precompiled");
        json_set_string(step, "precompiled_charsmap", base64);
    }
    return reading->has_normalizer;
}

/* The normaliser is written last, so a file that is cut between two fields lacks it. */
static bool read_model(Reading *reading, Message message) {
    static bool (*const readers[])(Reading *, Message) = {[MODEL_PIECE] = read_piece,
                                                          [MODEL_TRAINER] = read_trainer,
                                                          [MODEL_NORMALIZER] = read_normalizer};
    for (Field field; message.at < message.end;)
        if (!read_field(&message, &field) || field.number == 0 ||
            (field.number < G_N_ELEMENTS(readers) && !readers[field.number](reading, field.bytes)))
            return false;
    return reading->has_normalizer;
}

Json *sentencepiece_describe(const uint8_t *bytes, size_t size, Error *error) {
    g_autoptr(Json) description = json_object();
    Json *model = json_add(description, "model", json_object());
    Reading reading = {description, model, json_add(model, "vocab", json_array()),
                       json_add(description, "added_tokens", json_array()), .is_unigram = true};
    if (!read_model(&reading, (Message){bytes, bytes + size}))
        error_set(error, ERROR_INPUT, "it is cut short, or isn't a SentencePiece model");
    else if (!reading.is_unigram)
        refuse_unsupported("SentencePiece model type", "BPE", error);
    else
        return g_steal_pointer(&description);
    return NULL;
}

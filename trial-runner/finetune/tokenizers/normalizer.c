#include "trial-runner/finetune/tokenizers/normalizer.h"

#include <stdlib.h>

#include "trial-runner/finetune/tokenizers/bert_characters.h"
#include "trial-runner/finetune/tokenizers/charsmap.h"
#include "trial-runner/finetune/tokenizers/steps.h"

enum { MAX_DECOMPOSITION = 8, MAX_MARKS_IN_A_ROW = 64, DOTTED_CAPITAL_I = 0x130 };
enum { CLEAN = 1, SPACE_CHINESE = 2, UNACCENT = 4, LOWER = 8, STRIP_LEFT = 16, STRIP_RIGHT = 32 };

typedef struct Step Step;
struct Step {
    void (*apply)(const Step *step, Text text, PatternScratch *scratch, GString *out);
    int options; /* the flags above, or utf8proc's */
    Charsmap *charsmap;
    Pattern *pattern;
    char *replacement;
};

struct Normalizer {
    Step steps[MAX_STEPS];
    size_t count;
};

static void append_cased(int options, int32_t c, GString *out) {
    if (options & LOWER && c == DOTTED_CAPITAL_I)
        g_string_append(out, "i\xcc\x87");
    else
        append_char(out, options & LOWER ? utf8proc_tolower(c) : c);
}

static void append_unaccented(int options, int32_t c, GString *out) {
    int32_t parts[MAX_DECOMPOSITION];
    utf8proc_ssize_t count =
        utf8proc_decompose_char(c, parts, MAX_DECOMPOSITION, UTF8PROC_DECOMPOSE, NULL);
    for (utf8proc_ssize_t i = 0; i < MIN(count, MAX_DECOMPOSITION); i++)
        if (!is_accent(parts[i]))
            append_cased(options, parts[i], out);
}

static void append_bert_char(int options, int32_t c, GString *out) {
    bool stands_alone = options & SPACE_CHINESE && is_chinese(c);
    if (options & CLEAN && is_unwanted(c))
        return;
    if (stands_alone)
        g_string_append_c(out, ' ');
    (options & UNACCENT ? append_unaccented
                        : append_cased)(options, options & CLEAN && is_space(c) ? ' ' : c, out);
    if (stands_alone)
        g_string_append_c(out, ' ');
}

static void apply_bert(const Step *step, Text text, G_GNUC_UNUSED PatternScratch *scratch,
                       GString *out) {
    char to_lower = step->options & LOWER ? 'a' - 'A' : 0;
    for (const char *at = text.start; at < text.end; at = next_char(at)) {
        if (*at >= ' ' && *at <= '~')
            g_string_append_c(out, *at + (*at >= 'A' && *at <= 'Z' ? to_lower : 0));
        else
            append_bert_char(step->options, char_at(at), out);
    }
}

static void apply_strip_marks(G_GNUC_UNUSED const Step *step, Text text,
                              G_GNUC_UNUSED PatternScratch *scratch, GString *out) {
    for (const char *at = text.start; at < text.end; at = next_char(at))
        if (!is_in_categories(char_at(at), UTF8PROC_CATEGORY_MN, UTF8PROC_CATEGORY_ME))
            append_char(out, char_at(at));
}

/* Sorting a row of marks takes utf8proc quadratic time, so one that no language has is cut. */
static const char *sortable_end(Text text) {
    const char *at = text.start;
    for (int row = 0; at < text.end && row < MAX_MARKS_IN_A_ROW; at = next_char(at)) {
        const utf8proc_property_t *property = utf8proc_get_property(char_at(at));
        bool is_mark =
            property->combining_class || property->boundclass == UTF8PROC_BOUNDCLASS_EXTEND;
        row = is_mark ? row + 1 : 0;
    }
    return at;
}

static void apply_form(const Step *step, Text text, G_GNUC_UNUSED PatternScratch *scratch,
                       GString *out) {
    for (const char *end = NULL; text.start < text.end; text.start = end) {
        uint8_t *mapped = NULL;
        end = sortable_end(text);
        utf8proc_ssize_t size = utf8proc_map((const uint8_t *)text.start, end - text.start, &mapped,
                                             UTF8PROC_STABLE | step->options);
        g_string_append_len(out, (const char *)mapped, MAX(size, 0));
        free(mapped);
    }
}

static void apply_strip(const Step *step, Text text, G_GNUC_UNUSED PatternScratch *scratch,
                        GString *out) {
    text = step->options & STRIP_LEFT ? text_without_leading_space(text) : text;
    append_text(out, step->options & STRIP_RIGHT ? text_without_trailing_space(text) : text);
}

static void apply_replace(const Step *step, Text text, PatternScratch *scratch, GString *out) {
    const char *at = text.start;
    for (Text match; pattern_find(step->pattern, text, at, scratch, &match); at = match.end) {
        append_text(out, (Text){at, match.start});
        g_string_append(out, step->replacement);
    }
    append_text(out, (Text){at, text.end});
}

static void apply_charsmap(const Step *step, Text text, G_GNUC_UNUSED PatternScratch *scratch,
                           GString *out) {
    charsmap_apply(step->charsmap, text, out);
}

static bool read_bert(const Json *json, Step *step, G_GNUC_UNUSED Error *error) {
    bool lower = json_bool(json, "lowercase", true);
    step->options = CLEAN * json_bool(json, "clean_text", true) |
                    SPACE_CHINESE * json_bool(json, "handle_chinese_chars", true) |
                    UNACCENT * json_bool(json, "strip_accents", lower) | LOWER * lower;
    return true;
}

static bool read_strip(const Json *json, Step *step, G_GNUC_UNUSED Error *error) {
    step->options = STRIP_LEFT * json_bool(json, "strip_left", true) |
                    STRIP_RIGHT * json_bool(json, "strip_right", true);
    return true;
}

static bool read_replace(const Json *json, Step *step, Error *error) {
    const Json *pattern = json_get(json, "pattern");
    const char *literal = json_string(pattern, "String", NULL);
    step->replacement = g_strdup(json_string(json, "content", ""));
    step->pattern =
        pattern_new(json_string(pattern, "Regex", literal ? literal : ""), literal != NULL, error);
    return step->pattern;
}

static bool read_charsmap(const Json *json, Step *step, Error *error) {
    step->charsmap = charsmap_new(json_string(json, "precompiled_charsmap", ""), error);
    return step->charsmap;
}

static bool read_step(const Json *json, Step *step, Error *error) {
    static const struct {
        const char *type;
        Step step;
        bool (*read)(const Json *json, Step *step, Error *error);
    } kinds[] = {
        {"BertNormalizer", {apply_bert}, read_bert},
        {"Lowercase", {apply_bert, LOWER}},
        {"StripAccents", {apply_strip_marks}},
        {"NFC", {apply_form, UTF8PROC_COMPOSE}},
        {"NFD", {apply_form, UTF8PROC_DECOMPOSE}},
        {"NFKC", {apply_form, UTF8PROC_COMPOSE | UTF8PROC_COMPAT}},
        {"NFKD", {apply_form, UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT}},
        {"Strip", {apply_strip}, read_strip},
        {"Replace", {apply_replace}, read_replace},
        {"Precompiled", {apply_charsmap}, read_charsmap},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (step_is(json, kinds[i].type)) {
            *step = kinds[i].step;
            return !kinds[i].read || kinds[i].read(json, step, error);
        }
    return refuse_unsupported("normalizer", json_string(json, "type", ""), error);
}

Normalizer *normalizer_new(const Json *description, Error *error) {
    Normalizer *normalizer = g_new0(Normalizer, 1);
    Steps steps = {0};
    bool read = steps_flatten(description, "normalizers", &steps, error);
    for (size_t i = 0; read && i < steps.count; i++)
        read = read_step(steps.items[i], &normalizer->steps[normalizer->count++], error);
    if (!read)
        g_clear_pointer(&normalizer, normalizer_free);
    return normalizer;
}

void normalizer_free(Normalizer *normalizer) {
    for (size_t i = 0; normalizer && i < normalizer->count; i++) {
        charsmap_free(normalizer->steps[i].charsmap);
        pcre2_code_free(normalizer->steps[i].pattern);
        g_free(normalizer->steps[i].replacement);
    }
    g_free(normalizer);
}

NormalizerScratch normalizer_scratch_make(void) {
    return (NormalizerScratch){{g_string_new(NULL), g_string_new(NULL)},
                               pcre2_match_data_create(1, NULL)};
}

void normalizer_scratch_clear(NormalizerScratch *scratch) {
    g_string_free(scratch->buffers[0], true);
    g_string_free(scratch->buffers[1], true);
    pcre2_match_data_free(scratch->match);
}

Text normalize(const Normalizer *normalizer, Text text, NormalizerScratch *scratch) {
    for (size_t i = 0; i < normalizer->count; i++) {
        GString *out = g_string_truncate(scratch->buffers[i % 2], 0);
        normalizer->steps[i].apply(&normalizer->steps[i], text, scratch->match, out);
        text = text_in(out);
    }
    return text;
}

#include "trial-runner/finetune/tokenizers/splitter.h"

#include "trial-runner/finetune/tokenizers/bert_characters.h"

/* PCRE2's \s also takes U+180E. */
#define SPACES "\\t-\\r\\x{85}\\p{Z}"
#define WORD_CHARS "\\p{L}\\p{M}\\p{Nd}\\p{Nl}\\p{Pc}\\x{200c}\\x{200d}"
#define WORDS_AND_SIGNS "[" WORD_CHARS "]+|[^" WORD_CHARS SPACES "]+"
#define GPT2_WORDS                                                                                 \
    "'(?:[stmd]|re|ve|ll)| ?\\p{L}+| ?\\p{N}+| ?[^" SPACES "\\p{L}\\p{N}]+|[" SPACES               \
    "]+(?![^" SPACES "])|[" SPACES "]+"

enum { AT_SPACES = 1, AT_PUNCTUATION = 2, PREFIX_FIRST = 4, PREFIX_OTHERS = 8, WHOLE = 16 };

typedef struct Step Step;

typedef struct {
    const Step *step;
    Text text;
    bool is_first;
    SplitterScratch *scratch;
} Cut;

struct Step {
    void (*split)(const Cut *cut); /* NULL after the last step */
    int options;
    size_t index;
    Pattern *pattern;
};

struct Splitter {
    Step steps[MAX_STEPS + 1];
    bool byte_level;
};

static void run(const Step *step, Text text, bool is_first, SplitterScratch *scratch) {
    if (text.start == text.end)
        return;
    if (step->split)
        step->split(&(Cut){step, text, is_first, scratch});
    else
        scratch->sink(text, scratch->context);
}

static void pass_on(const Cut *cut, Text whole, const char *start, const char *end) {
    run(cut->step + 1, (Text){start, end}, cut->is_first && start == whole.start, cut->scratch);
}

static void split_at_classes(const Cut *cut) {
    const char *start = cut->text.start;
    for (const char *at = start; at < cut->text.end; at = next_char(at)) {
        if (g_ascii_isalnum(*at))
            continue;
        bool dropped = cut->step->options & AT_SPACES && is_space(char_at(at));
        if (dropped || (cut->step->options & AT_PUNCTUATION && is_punctuation(char_at(at)))) {
            pass_on(cut, cut->text, start, at);
            start = next_char(at);
            pass_on(cut, cut->text, dropped ? start : at, start);
        }
    }
    pass_on(cut, cut->text, start, cut->text.end);
}

static bool wants_prefix(const Cut *cut) {
    return cut->step->options & (cut->is_first ? PREFIX_FIRST : PREFIX_OTHERS);
}

static GString *empty_buffer(const Cut *cut) {
    return g_string_truncate(cut->scratch->buffers[cut->step->index], 0);
}

static void split_by_pattern(const Cut *cut) {
    Text text = cut->text, word = text;
    if (wants_prefix(cut) && *text.start != ' ') {
        GString *spaced = g_string_append_c(empty_buffer(cut), ' ');
        append_text(spaced, text);
        text = text_in(spaced);
    }
    for (const char *at = text.start;
         pattern_find(cut->step->pattern, text, at, cut->scratch->match, &word); at = word.end)
        pass_on(cut, text, word.start, word.end);
}

static const char *next_space_or_mark(const char *at, const char *end) {
    const ptrdiff_t size = sizeof SPACE_MARK - 1;
    while (at < end && *at != ' ' &&
           !(*at == SPACE_MARK[0] && end - at >= size && memcmp(at, SPACE_MARK, size) == 0))
        at++;
    return at;
}

/* Each space becomes a mark that starts a word. */
static void split_at_marks(const Cut *cut) {
    GString *word = empty_buffer(cut);
    for (const char *at = cut->text.start, *end = NULL; at < cut->text.end; at = end) {
        bool is_first = at == cut->text.start,
             has_mark = next_space_or_mark(at, cut->text.end) == at;
        if (has_mark || wants_prefix(cut))
            append_text(word, text_of(SPACE_MARK));
        at = has_mark ? next_char(at) : at;
        end = next_space_or_mark(at, cut->text.end);
        append_text(word, (Text){at, end});
        if (end == cut->text.end || !(cut->step->options & WHOLE)) {
            run(cut->step + 1, text_in(word), cut->is_first && is_first, cut->scratch);
            word = empty_buffer(cut);
        }
    }
}

static bool read_punctuation(const Json *json, G_GNUC_UNUSED Step *step, Error *error) {
    const char *behavior = json_string(json, "behavior", "Isolated");
    return g_str_equal(behavior, "Isolated") ||
           refuse_unsupported("punctuation behavior", behavior, error);
}

static bool read_metaspace(const Json *json, Step *step, Error *error) {
    const char *mark = json_string(json, "replacement", SPACE_MARK);
    const char *scheme = json_string(
        json, "prepend_scheme", json_bool(json, "add_prefix_space", true) ? "always" : "never");
    step->options = PREFIX_FIRST * !g_str_equal(scheme, "never") |
                    PREFIX_OTHERS * g_str_equal(scheme, "always") |
                    WHOLE * !json_bool(json, "split", true);
    return g_str_equal(mark, SPACE_MARK) || refuse_unsupported("space mark", mark, error);
}

static bool read_whitespace(G_GNUC_UNUSED const Json *json, Step *step, Error *error) {
    step->pattern = pattern_new(WORDS_AND_SIGNS, false, error);
    return step->pattern;
}

static bool read_byte_level(const Json *json, Step *step, Error *error) {
    step->options = (PREFIX_FIRST | PREFIX_OTHERS) * json_bool(json, "add_prefix_space", true);
    step->pattern =
        pattern_new(json_bool(json, "use_regex", true) ? GPT2_WORDS : "(?s).+", false, error);
    return step->pattern;
}

static bool read_step(const Json *json, size_t index, Step *step, Error *error) {
    static const struct {
        const char *type;
        Step step;
        bool (*read)(const Json *json, Step *step, Error *error);
    } kinds[] = {
        {"BertPreTokenizer", {split_at_classes, AT_SPACES | AT_PUNCTUATION}},
        {"WhitespaceSplit", {split_at_classes, AT_SPACES}},
        {"Punctuation", {split_at_classes, AT_PUNCTUATION}, read_punctuation},
        {"Metaspace", {split_at_marks}, read_metaspace},
        {"Whitespace", {split_by_pattern}, read_whitespace},
        {"ByteLevel", {split_by_pattern}, read_byte_level},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (step_is(json, kinds[i].type)) {
            *step = (Step){kinds[i].step.split, kinds[i].step.options, index};
            return !kinds[i].read || kinds[i].read(json, step, error);
        }
    return refuse_unsupported("pre-tokenizer", json_string(json, "type", ""), error);
}

Splitter *splitter_new(const Json *description, Error *error) {
    Splitter *splitter = g_new0(Splitter, 1);
    Steps steps = {0};
    bool read = steps_flatten(description, "pretokenizers", &steps, error);
    for (size_t i = 0; read && i < steps.count; i++) {
        read = splitter->byte_level
                   ? refuse_unsupported("pre-tokenizer that follows", "ByteLevel", error)
                   : read_step(steps.items[i], i, &splitter->steps[i], error);
        splitter->byte_level = step_is(steps.items[i], "ByteLevel");
    }
    if (!read)
        g_clear_pointer(&splitter, splitter_free);
    return splitter;
}

void splitter_free(Splitter *splitter) {
    for (size_t i = 0; splitter && i < MAX_STEPS; i++)
        pcre2_code_free(splitter->steps[i].pattern);
    g_free(splitter);
}

bool splitter_is_byte_level(const Splitter *splitter) {
    return splitter->byte_level;
}

SplitterScratch splitter_scratch_make(WordSink *sink, void *context) {
    SplitterScratch scratch = {sink, context, .match = pcre2_match_data_create(1, NULL)};
    for (size_t i = 0; i < MAX_STEPS; i++)
        scratch.buffers[i] = g_string_new(NULL);
    return scratch;
}

void splitter_scratch_clear(SplitterScratch *scratch) {
    for (size_t i = 0; i < MAX_STEPS; i++)
        g_string_free(scratch->buffers[i], true);
    pcre2_match_data_free(scratch->match);
}

void split_words(const Splitter *splitter, Text text, bool is_first, SplitterScratch *scratch) {
    run(splitter->steps, text, is_first, scratch);
}

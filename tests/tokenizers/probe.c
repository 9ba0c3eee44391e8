/* Shows what fthpo makes of a model's files, for the checks in tests/reference.
 *
 *   model-probe encode FOLDER   the ids of each text, a line each; then CPU seconds, on stderr
 *   model-probe pairs FOLDER N  the ids and type ids of each two texts, cut to N
 *   model-probe decode FOLDER   each text encoded and decoded, as JSON strings
 *   model-probe learn FOLDER N  learns a vocabulary of N from the texts, and saves it
 *   model-probe copy FOLDER TO  saves the tokenizer into TO
 *   model-probe fetch MODEL [weights]  prints its folder
 *
 * Texts come on standard input, each after its length as four bytes, lowest first. */
#include <stdio.h>
#include <time.h>

#include "common/json.h"
#include "trial-runner/finetune/hub/hub.h"
#include "trial-runner/finetune/tokenizers/tokenizer.h"

typedef struct {
    const char *folder, *argument;
    Tokenizer *tokenizer;
    GArray *ids, *texts; /* the texts are TokenSpans of the ids */
} Probe;

static double cpu_s(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

static GPtrArray *read_texts(GArray *lengths) {
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t length = 0; fread(&length, sizeof length, 1, stdin) == 1;) {
        char *text = g_malloc0((size_t)length + 1);
        length = (uint32_t)fread(text, 1, length, stdin);
        g_array_append_val(lengths, length);
        g_ptr_array_add(texts, text);
    }
    return texts;
}

static TokenSpan *span_at(const Probe *probe, guint index) {
    return &g_array_index(probe->texts, TokenSpan, index);
}

static void encode_all(Probe *probe, const GPtrArray *texts, const GArray *lengths) {
    g_autoptr(TokenEncoder) encoder = token_encoder_new(probe->tokenizer);
    g_array_set_size(probe->texts, texts->len);
    for (guint i = 0, start = 0; i < texts->len; start = probe->ids->len, i++) {
        token_encode(encoder, texts->pdata[i], g_array_index(lengths, uint32_t, i), probe->ids);
        span_at(probe, i)->count = probe->ids->len - start;
    }
    for (size_t i = 0, start = 0; i < texts->len; start += span_at(probe, i++)->count)
        span_at(probe, i)->ids = &g_array_index(probe->ids, int32_t, start);
}

static bool load_and_encode(Probe *probe, Error *error) {
    g_autoptr(GArray) lengths = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GPtrArray) texts = read_texts(lengths);
    double start_s = cpu_s();
    probe->tokenizer = tokenizer_load(probe->folder, error);
    double loaded_s = cpu_s();
    if (probe->tokenizer) {
        encode_all(probe, texts, lengths);
        fprintf(stderr, "{\"load_s\": %f, \"encode_s\": %f}\n", loaded_s - start_s,
                cpu_s() - loaded_s);
    }
    return probe->tokenizer;
}

static void print_ids(const int32_t *ids, size_t count) {
    for (size_t i = 0; i < count; i++)
        printf("%d ", ids[i]);
    putchar('\n');
}

static bool encode(Probe *probe, G_GNUC_UNUSED Error *error) {
    for (guint i = 0; i < probe->texts->len; i++)
        print_ids(span_at(probe, i)->ids, span_at(probe, i)->count);
    return true;
}

static size_t number_argument(const Probe *probe) {
    return g_ascii_strtoull(probe->argument, NULL, 10);
}

static bool pairs(Probe *probe, G_GNUC_UNUSED Error *error) {
    size_t max_length = number_argument(probe);
    g_autofree int32_t *ids = g_new(int32_t, max_length), *types = g_new(int32_t, max_length);
    for (guint i = 0; i + 1 < probe->texts->len; i += 2) {
        size_t count = template_assemble(tokenizer_template(probe->tokenizer), span_at(probe, i),
                                         span_at(probe, i + 1), max_length, ids, types);
        print_ids(ids, count);
        print_ids(types, count);
    }
    return true;
}

static bool decode(Probe *probe, G_GNUC_UNUSED Error *error) {
    g_autoptr(GString) out = g_string_new(NULL);
    for (guint i = 0; i < probe->texts->len; i++) {
        g_autofree char *text =
            tokenizer_decode(probe->tokenizer, span_at(probe, i)->ids, span_at(probe, i)->count);
        json_append_string(g_string_truncate(out, 0), text);
        puts(out->str);
    }
    return true;
}

static bool learn(Probe *probe, Error *error) {
    g_autoptr(GArray) lengths = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GPtrArray) texts = read_texts(lengths);
    probe->tokenizer =
        tokenizer_learn((const char *const *)texts->pdata, texts->len, number_argument(probe));
    return tokenizer_save_learned(probe->tokenizer, probe->folder, error);
}

static bool copy(Probe *probe, Error *error) {
    return tokenizer_copy_files(probe->folder, probe->argument, error);
}

static void show_progress(const char *file, int64_t done_bytes, int64_t total_bytes,
                          G_GNUC_UNUSED void *context) {
    fprintf(stderr, "%s: %lld of %lld\n", file, (long long)done_bytes, (long long)total_bytes);
}

static bool fetch(Probe *probe, Error *error) {
    g_autofree char *folder =
        hub_fetch(&(HubRequest){probe->folder, ".", *probe->argument, show_progress}, error);
    return folder && puts(folder) >= 0;
}

static bool run(const char *name, Probe *probe, Error *error) {
    static const struct {
        const char *name;
        bool encodes;
        bool (*run)(Probe *probe, Error *error);
    } commands[] = {{"encode", true, encode}, {"pairs", true, pairs}, {"decode", true, decode},
                    {"learn", false, learn},  {"copy", false, copy},  {"fetch", false, fetch}};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_str_equal(name, commands[i].name))
            return (!commands[i].encodes || load_and_encode(probe, error)) &&
                   commands[i].run(probe, error);
    return error_set(error, ERROR_INPUT, "the commands are listed in tests/tokenizers/probe.c");
}

int main(int argc, char **argv) {
    g_autoptr(GArray) ids = g_array_sized_new(false, false, sizeof(int32_t), 1);
    g_autoptr(GArray) texts = g_array_new(false, false, sizeof(TokenSpan));
    Probe probe = {argc > 2 ? argv[2] : "", argc > 3 ? argv[3] : "", NULL, ids, texts};
    Error error;
    bool done = run(argc > 2 ? argv[1] : "", &probe, &error);
    if (!done)
        fprintf(stderr, "%s\n", error.message);
    tokenizer_free(probe.tokenizer);
    return !done;
}

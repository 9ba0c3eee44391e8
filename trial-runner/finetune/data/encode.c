#include "trial-runner/finetune/data/encode.h"

#include <string.h>

enum { BLOCK_ROWS = 64, ROUND_BLOCKS = 512 };

typedef struct {
    const Encoding *encoding;
    const GArray *examples;
    uint64_t *starts; /* until the ids are all written, [i + 1] is the length of text i */
    GArray *blocks[ROUND_BLOCKS]; /* the ids of a round's rows, until they are written */
    SectionWriter writer;
    int32_t largest_id;
} Job;

static void encode_example(const Job *job, size_t row, TokenEncoder *encoder, GArray *ids) {
    const Example *example = example_at(job->examples, row);
    const char *prefix = job->encoding->prefix;
    g_autofree char *prefixed = prefix ? g_strconcat(prefix, example->texts[0], NULL) : NULL;
    for (TextRole role = 0; role < TEXT_COUNT; role++) {
        const char *text = role == TEXT_FIRST && prefixed ? prefixed : example->texts[role];
        size_t before = ids->len;
        if (*text)
            token_encode(encoder, text, strlen(text), ids);
        job->starts[row * TEXT_COUNT + role + 1] = ids->len - before;
    }
}

static void write_round(Job *job, size_t rows_done) {
    for (GArray **block = job->blocks; block < job->blocks + ROUND_BLOCKS && *block; block++) {
        for (size_t i = 0; i < (*block)->len; i++)
            job->largest_id = MAX(job->largest_id, g_array_index(*block, int32_t, i));
        section_append(&job->writer, (*block)->data, (*block)->len * sizeof(int32_t));
        g_clear_pointer(block, g_array_unref);
    }
    channel_progress(job->encoding->channel, (int64_t)rows_done, job->examples->len, "tokenising");
}

/* Every thread runs this. They meet only once a round, which also bounds the ids in memory. */
static void encode_rounds(Job *job) {
    g_autoptr(TokenEncoder) encoder = token_encoder_new(job->encoding->tokenizer);
    for (size_t first = 0, end = 0; first < job->examples->len; first = end) {
        end = MIN(first + (size_t)ROUND_BLOCKS * BLOCK_ROWS, job->examples->len);
#pragma omp for schedule(dynamic)
        for (size_t start = first; start < end; start += BLOCK_ROWS) {
            GArray *ids = g_array_new(false, false, sizeof(int32_t));
            for (size_t row = start; row < MIN(start + BLOCK_ROWS, end); row++)
                encode_example(job, row, encoder, ids);
            job->blocks[(start - first) / BLOCK_ROWS] = ids;
        }
#pragma omp single
        write_round(job, end);
    }
}

/* Also turns the lengths into starts. */
static TokensHeader measure(Job *job, bool is_pair) {
    TokensHeader header = {.template = *tokenizer_template(job->encoding->tokenizer),
                           .is_pair = is_pair};
    for (size_t row = 0; row < job->examples->len; row++) {
        uint64_t *starts = job->starts + row * TEXT_COUNT;
        for (TextRole role = 0; role < TEXT_COUNT; role++)
            starts[role + 1] += starts[role];
        header.longest_target =
            MAX(header.longest_target, starts[TEXT_COUNT] - starts[TEXT_TARGET]);
    }
    header.longest_target += template_overhead(&header.template, false);
    return header;
}

bool encode_part(const Encoding *encoding, const Corpus *corpus, DataPart part, const char *folder,
                 Error *error) {
    size_t rows = corpus->examples[part]->len, start_count = rows * TEXT_COUNT + 1;
    g_autofree char *path = store_path(folder, part, "tokens");
    g_autofree uint64_t *starts = g_new0(uint64_t, start_count);
    Job job = {encoding, corpus->examples[part], starts};
    if (!section_writer_open(&job.writer, path, error))
        return false;
#pragma omp parallel num_threads(MIN(encoding->threads, (int)(rows / BLOCK_ROWS) + 1))
    encode_rounds(&job);
    section_end(&job.writer);
    TokensHeader header = measure(&job, corpus->sources.text_columns == 2);
    section_append(&job.writer, starts, start_count * sizeof *starts);
    section_end(&job.writer);
    section_append(&job.writer, &header, sizeof header);
    section_end(&job.writer);
    return section_writer_close(&job.writer, error) &&
           (job.largest_id < encoding->vocab_size ||
            error_in_field(error, "finetune.model",
                           "the tokenizer gives the id %d, but the model has only %d tokens; use "
                           "the tokenizer that the model was trained with",
                           job.largest_id, encoding->vocab_size));
}

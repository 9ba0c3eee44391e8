/* Tokenises examples on several threads, and streams the ids to a .tokens file. */
#pragma once

#include "trial-runner/finetune/channel/channel.h"
#include "trial-runner/finetune/data/store.h"
#include "trial-runner/finetune/tokenizers/tokenizer.h"

typedef struct {
    const Tokenizer *tokenizer;
    const char *prefix; /* may be NULL */
    int vocab_size;     /* an id that the model lacks is refused */
    int threads;
    Channel *channel;
} Encoding;

bool encode_part(const Encoding *encoding, const Corpus *corpus, DataPart part, const char *folder,
                 Error *error);

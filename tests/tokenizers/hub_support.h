#pragma once

#include "tests/tokenizers/mock_hub.h"

#define REPOSITORY "hf/hub/models--owner--model"
#define SNAPSHOT REPOSITORY "/snapshots/" MOCK_COMMIT
#define WEIGHTS "0123456789 the weights of the model, or something like them"

/* A mock Hub with a whole model, which the environment points at; the cache is hf/hub. */
MockHub *start_hub(void);
/* The model's folder; fails the test on an error. */
const char *fetch(const char *model, bool weights);

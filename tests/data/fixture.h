/* Runs `prepare` in the test's scratch folder, and shows what a trial and the user would get. */
#pragma once

#include "tests/support/support.h"
#include "trial-runner/finetune/data/predictions.h"

typedef struct {
    Dataset *dataset;     /* NULL after a refusal, and where `space` leaves a choice open */
    Error error;          /* of a refusal */
    const char *summary;  /* the lines */
    const char *warnings; /* "kind: message" lines */
    const Json *facts;
} Prepared;

/* `settings` are members of the finetune block, in JSON with ' for ". They are laid over
 * `model: scratch` and `train: train.csv`. `request` adds members to finetune.json the same way. */
Prepared try_prepare(const char *settings, const char *request);
/* Fails the test on a refusal. */
Prepared prepare(const char *settings);
/* "field: message", and fails the test unless the input is refused. */
const char *refusal(const char *settings);
/* What a trial with these parameters maps after the last prepare. */
Dataset *open_trial(const char *params);

/* Writes `content` as the file `name`, and prepares it as both train and validation. */
Prepared prepare_file(const char *name, const char *content, const char *settings);
const char *refusal_of_file(const char *name, const char *content, const char *settings);

/* A split as "text=label|text=label": a pair is joined by +, and several labels by &. */
const char *rows_text(const Dataset *dataset, const Split *split);
/* "a,b,c" */
const char *names_text(const Dataset *dataset);
/* Puts a T5 description and a vocabulary, but no weights, in an offline Hub cache as local/t5. */
void cache_t5(void);

void add_file_tests(Suite *suite);
void add_label_tests(Suite *suite);
void add_split_tests(Suite *suite);
void add_prepare_tests(Suite *suite);
void add_public_set_tests(Suite *suite);
void add_settings_tests(Suite *suite);
void add_metrics_tests(Suite *suite);

/* Runs fthpo-trainer on a search in the scratch folder, with the test in the runner's place. */
#pragma once

#include "tests/support/support.h"

#define PAIRS "\"text\": [\"text\", \"other\"], \"label\": \"class\""
#define TEXTS "\"text\": \"text\", \"target\": \"target\""

/* A folder or file under tests/reference/models. */
const char *reference_path(const char *name);

/* Has this process and its children train on the CUDA back end's host stand-in. False after
 * test_skip. */
bool use_cuda_stand_in(void);

/* Prepares the folder `search`. Unless the settings say otherwise, `rows` is every split. */
void prepare_settings(const Json *settings, const char *model, const char *rows);
/* The same for a tiny model and its rows. `members` is the inside of a JSON object. */
void prepare_tiny(const char *model, const char *members);

typedef struct {
    const char *dir;
    const char *params; /* the inside of a JSON object */
    const char *prefix; /* shell words before the command, such as variables */
    /* A letter a report: c(ontinue), s(top), p(ause), or w(rite a checkpoint and continue); in
     * upper case to keep the weights too; or X to crash the trainer. Later reports get C. */
    const char *verdicts;
} Attempt;

typedef struct {
    int status;
    Json *reports, *progress; /* arrays of the messages */
    Json *facts, *failure;
    double checkpoint_epoch;
} Outcome;

Outcome attempt_run(Attempt attempt);
/* Fails the test unless the attempt ends well. */
Outcome attempt_ok(Attempt attempt);

int report_count(const Outcome *outcome);
const Json *report_at(const Outcome *outcome, int index);
double metric_at(const Outcome *outcome, int index, const char *name);

/* The test metrics of a trial's model/ folder. */
const Json *score_on_cpu(const char *dir);
/* Of the model/ folders of two trials. */
bool same_weights(const char *dir, const char *other_dir);
/* Infinite if either holds a NaN. */
double largest_difference(const float *a, const float *b, size_t count);

/* A search's spec, read from YAML or JSON and checked. Every refusal is ERROR_INPUT with the dotted
 * key in `field`, and a message that starts with the file and the line. */
#pragma once

#include "search/space.h"

enum { SPEC_MAX_BYTES = 4 << 20, SPEC_MAX_NAME = 64, SPEC_MAX_TRIALS = 10000000 };

typedef enum { SPEC_FINETUNE, SPEC_COMMAND, SPEC_EXTERNAL } SpecKind;
typedef enum { SAMPLER_AUTO, SAMPLER_RANDOM, SAMPLER_GRID, SAMPLER_TPE, SAMPLER_GP } SamplerKind;
typedef enum { STOPPING_AUTO, STOPPING_NONE, STOPPING_ASHA, STOPPING_MEDIAN } StoppingKind;

typedef struct {
    const char *metric; /* NULL for `finetune` until spec_set_objective */
    bool maximize;
    bool over_last;
} Objective;

/* Strings and JSON values point into `document`. A number that the spec doesn't set is 0, unless
 * its comment says otherwise. */
typedef struct {
    Json *document; /* everything but `env`; print it to store it, and spec_parse reads it back */
    Json *env;      /* an object of strings: the defaults' with the spec's own on top */

    const char *name;    /* letters, digits, '.', '_' and '-'; starts with a letter or digit */
    const char *workdir; /* absolute; NULL where neither the spec nor the defaults have one */
    SpecKind kind;
    const Json *finetune; /* the block as given */
    const Json *command;  /* a string or a list of strings */
    bool resumable;       /* of external trials */

    Objective objective;
    Space space;
    SamplerKind sampler;
    StoppingKind early_stopping;
    double asha_first_epoch, asha_factor; /* the factor is 3 by default */
    int64_t seed;
    const Json *start_settings; /* `start_from` as a list of objects, or NULL */
    const char *start_search;   /* `start_from` as an earlier search's name, or NULL */
    int64_t confirm_top, confirm_seeds;

    int64_t trials; /* 0 only where another budget is set */
    double max_time_s;
    double total_epochs;
    double target; /* NAN without one */
    double epochs;
    int64_t evaluations;

    int64_t parallel;
    double gpus; /* NAN: one if there is one. Else 0, a fraction below 1, or a whole number */
    const Json *devices; /* NULL for any GPU; or a list of indices and UUIDs, all as strings */
    int64_t cpus;
    int64_t retries;  /* 1 by default */
    double timeout_s; /* a day by default for external trials */
    /* NULL, or an object with any of the strings `partition`, `account`, `time` and `gres`, and
     * `options`, a list of strings that each start with '-'. */
    const Json *slurm;
} Spec;

typedef struct {
    const char *text;
    gssize length;    /* negative where the text ends in NUL */
    const char *file; /* for messages; may be NULL */
    /* May be NULL. `name` (any text; it is made fit) and `workdir` stand where the spec has none; a
     * relative workdir is under this one; `env` is what the spec's own is laid over. */
    const Json *defaults;
    /* May be NULL. A list of strings such as "finetune.model=scratch", "trials=5" or
     * "space.lr=loguniform(1e-6,1e-4)". The value is YAML, and `null` removes the key. */
    const Json *overrides;
} SpecSource;

Spec *spec_parse(const SpecSource *source, Error *error);
void spec_free(Spec *spec);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spec, spec_free)

/* These change `document` too, so store it again. */
void spec_set_name(Spec *spec, const char *name);
void spec_set_trials(Spec *spec, int64_t trials);
/* Leaves `trials` as the only budget. */
void spec_lift_limits(Spec *spec);
/* Names the metric that `prepare` chose; nothing changes where the spec named its own. */
bool spec_set_objective(Spec *spec, const char *metric, Error *error);

/* A value of the objective, turned so that lower is better. */
static inline double spec_loss(const Spec *spec, double value) {
    return spec->objective.maximize ? -value : value;
}

/* How many settings `trials` and the space allow; INFINITY where neither limits them. */
double spec_most_settings(const Spec *spec);
/* {"metric", "direction", "over"}, or NULL while the metric is unknown. */
Json *spec_objective_json(const Spec *spec);
/* A JSON Schema of specs, for editors. */
Json *spec_schema(void);

/* Seeded, stratified choices of examples. Rows with equal inputs stay together, and the choice
 * doesn't depend on the order of the rows. */
#pragma once

#include "trial-runner/finetune/data/corpus.h"

/* Equal for inputs that differ only in white space or ASCII case. */
uint64_t input_fingerprint(const Example *example);

/* Moves about `share` of the examples to `held_out`, and at least one input where it can. Every
 * class, and a label that no other input has, stays in `examples` too. */
void split_off(GArray *examples, GArray *held_out, const Labels *labels, double share,
               uint64_t seed);
/* A new array of about `rows` of the examples, and at least one. */
GArray *split_sample(const GArray *examples, const Labels *labels, size_t rows, uint64_t seed);

/* How many examples have each label. The caller frees it. */
size_t *label_counts(const GArray *examples, const Labels *labels);

/* ROUGE-L's F-measure against the best reference, without stemming.
 *
 * Words are runs of a to z and digits, as in rouge-score. That package drops every other script,
 * and would score a perfect Russian or Chinese output 0, so here their letters make words too: one
 * word each in the scripts that are written without spaces. */
#pragma once

#include "trial-runner/finetune/metrics/metrics.h"

double rouge_l(const Generation *generation);

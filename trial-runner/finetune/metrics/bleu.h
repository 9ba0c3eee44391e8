/* Corpus BLEU with sacreBLEU's defaults: mixed case, the 13a tokenizer and exponential smoothing.
 */
#pragma once

#include "trial-runner/finetune/metrics/metrics.h"

double corpus_bleu(const Generation *generations, size_t count);

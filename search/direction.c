#include "search/direction.h"

#include <glib.h>

#define WORDS(list) "(?<![a-z])(" list ")(?![a-z])"

static const char lower_is_better[] =
    WORDS("loss|logloss|error|err|perplexity|ppl|nll|mse|rmse|mae|mape|wer|cer|fid|bpc|bpb");
static const char higher_is_better[] =
    WORDS("accuracy|accuracies|acc|f1|auc|auroc|auprc|bleu|sacrebleu|rouge|rougel|rougelsum|meteor|"
          "chrf|precision|recall|exact.?match|pearsonr?|spearmanr?|spearmanrho|correlation|mcc|r2|"
          "ndcg|mrr|m?iou");
/* These turn a metric round, or make it a measure of something else. */
static const char unsettling[] = WORDS("neg|negative|minus|inv|inverse|gap|drop|diff|delta|std");

bool direction_from_name(const char *metric, bool *maximize) {
    g_autoptr(GRegex) hump = g_regex_new("(?<=[a-z])(?=[A-Z])", 0, 0, NULL);
    g_autofree char *parted = g_regex_replace_literal(hump, metric, -1, 0, "_", 0, NULL);
    g_autofree char *name = g_ascii_strdown(parted, -1);
    *maximize = g_regex_match_simple(higher_is_better, name, 0, 0);
    return *maximize != g_regex_match_simple(lower_is_better, name, 0, 0) &&
           !g_regex_match_simple(unsettling, name, 0, 0);
}

#include "tests/kernels/rig.h"

typedef struct {
    Case about;
    TopK t;
    bool with_nan;
} TopKCase;

static const TopKCase CASES[] = {
    {{"one word", TINY}, {1, 1, 1}},
    {{"greedy", TINY}, {3, 77, 1}},
    {{"every word", TINY}, {2, 9, 9, .log_softmax = true}},
    {{"greedy with a penalty", TINY}, {4, 41, 1, .history_length = 30, .penalty = 1.7f}},
    {{"beams with a penalty", TINY},
     {3, 1300, 8, .log_softmax = true, .history_length = 5, .penalty = 1.3f}},
    {{"a history longer than the vocabulary", TINY},
     {2, 12, 12, .history_length = 20, .penalty = 1.7f}},
    {{"NaN among the logits", TINY}, {2, 6, 6}, true},
    {{"all NaN", TINY}, {2, 50, 4, .log_softmax = true}, true},
    {{"many beams", MEDIUM},
     {24, 700, 16, .log_softmax = true, .history_length = 9, .penalty = 1.3f}},
    {{"T5's vocabulary", LARGE},
     {64, 32128, 8, .log_softmax = true, .history_length = 40, .penalty = 1.3f}},
};

static void score_row(const TopK *t, double *scores, const double *history) {
    double sum = 0;
    for (int id = 0; id < t->width; id++)
        sum += exp(scores[id]);
    for (int id = 0; id < t->width; id++) {
        bool seen = false;
        for (int i = 0; i < t->history_length; i++)
            seen |= history[i] == id;
        double score = scores[id] - (t->log_softmax ? log(sum) : 0);
        score = !seen ? score : score < 0 ? score * t->penalty : score / t->penalty;
        scores[id] = isnan(score) ? -INFINITY : score;
    }
}

/* NaN marks what has been taken. */
static void select_row(const TopK *t, double *scores, double *best, double *ids) {
    for (int place = 0; place < t->k; place++) {
        int winner = -1;
        for (int id = 0; id < t->width; id++)
            if (!isnan(scores[id]) && (winner < 0 || scores[id] > scores[winner]))
                winner = id;
        best[place] = scores[winner];
        ids[place] = winner;
        scores[winner] = NAN;
    }
}

/* Logits lie on a grid, so that there are exact ties and no near ones. The history repeats ids, and
 * holds the row's best, so that the penalty matters. */
static void make_row(Rig *rig, const TopKCase *one, double *logits, double *history) {
    for (int id = 0; id < one->t.width; id++)
        logits[id] = round(logits[id] * 64) / 8;
    for (int i = 0; i < one->t.history_length; i++)
        history[i] = i % 4 == 3 ? history[0] : g_rand_int_range(rig->random, 0, one->t.width);
    if (one->t.history_length)
        logits[(int)history[0]] = 9;
    if (one->with_nan)
        logits[1] = logits[4] = NAN;
}

static void check(Rig *rig, const void *description) {
    TopK t = ((const TopKCase *)description)->t;
    Tensor *logits = tensor(rig, "logits", FLOATS, t.rows, t.width);
    Tensor *history = tensor(rig, "history", INTEGERS, t.rows, MAX(t.history_length, 1));
    Tensor *scores = tensor(rig, "scores", FLOATS, t.rows, t.k),
           *ids = tensor(rig, "ids", INTEGERS, t.rows, t.k);
    for (int row = 0; row < t.rows; row++)
        make_row(rig, description, at(logits, row, 0), at(history, row, 0));
    upload(rig, logits);
    upload(rig, history);
    t.logits = logits->device, t.scores = scores->device, t.ids = ids->device;
    t.history = t.history_length ? history->device : NULL;
    rig->kernels->top_k(rig->kernels, &t);
    for (int row = 0; row < t.rows; row++) {
        score_row(&t, at(logits, row, 0), at(history, row, 0));
        select_row(&t, at(logits, row, 0), at(scores, row, 0), at(ids, row, 0));
    }
    logits->overwritten = true;
    allow(scores, 2e-6);
    verify(rig);
}

const CaseList TOP_K_CASES = CASE_LIST(check, CASES);

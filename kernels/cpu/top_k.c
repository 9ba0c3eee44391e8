#include "kernels/cpu/exponential.h"
#include "kernels/cpu/install.h"

static void take_log_softmax(float *scores, float *buffer, int width) {
    float largest = max_of_row(scores, width);
    float log_sum = logf(exponentiate_row(buffer, scores, largest, width));
    SIMD_FOR (int i = 0; i < width; i++)
        scores[i] = scores[i] - largest - log_sum;
}

/* All are read before any is written, so an id that repeats is penalised once. */
static void penalise(const TopK *t, const int32_t *history, float *scores, float *buffer) {
    for (int i = 0; i < t->history_length; i++)
        buffer[i] = scores[history[i]];
    for (int i = 0; i < t->history_length; i++)
        scores[history[i]] = buffer[i] < 0 ? buffer[i] * t->penalty : buffer[i] / t->penalty;
}

/* Fills the last place, and moves up past every lower score. */
static void insert(float *best, int32_t *ids, int place, float score, int id) {
    for (; place > 0 && best[place - 1] < score; place--) {
        best[place] = best[place - 1];
        ids[place] = ids[place - 1];
    }
    best[place] = score;
    ids[place] = id;
}

static void select_best(const float *scores, int width, int k, float *best, int32_t *ids) {
    for (int id = 0; id < k; id++)
        insert(best, ids, id, isnan(scores[id]) ? -INFINITY : scores[id], id);
    for (int id = k; id < width; id++)
        if (__builtin_expect(scores[id] > best[k - 1], false))
            insert(best, ids, k - 1, scores[id], id);
}

static void top_k_share(const Worker *worker) {
    const TopK *t = worker->operation;
    WORKER_EACH (row, worker, t->rows) {
        float *scores = t->logits + (size_t)row * t->width;
        if (t->log_softmax)
            take_log_softmax(scores, worker->scratch, t->width);
        if (t->history)
            penalise(t, t->history + (size_t)row * t->history_length, scores, worker->scratch);
        select_best(scores, t->width, t->k, t->scores + (size_t)row * t->k,
                    t->ids + (size_t)row * t->k);
    }
}

static void top_k(Kernels *kernels, const TopK *t) {
    cpu_run(kernels, &(Job){top_k_share, t, NULL, (size_t)t->rows * t->width,
                            max_int(t->width, t->history_length)});
}

void ISA_NAME(install_top_k)(Kernels *kernels) {
    kernels->top_k = top_k;
}

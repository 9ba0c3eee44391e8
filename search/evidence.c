#include "search/evidence.h"

#include <stdlib.h>
#include <string.h>

#include "search/forecast.h"
#include "search/statistics.h"

enum { MAX_PRIOR_RESULTS = 40, FEWEST_STARTS = 5, MOST_STARTS = 16 };
#define SAME_POSITION 1e-6

typedef struct {
    const double *setting;
    double loss;
    int order; /* the latest trial first */
} Row;

typedef struct {
    Row rows[WINDOW_MAX + MAX_PRIOR_RESULTS];
    int count;
} Rows;

static void add_row(Rows *rows, const double *setting, double loss) {
    rows->rows[rows->count] = (Row){setting, loss, rows->count};
    rows->count++;
}

static int compare_losses(const void *a, const void *b) {
    const Row *x = a, *y = b;
    return x->loss != y->loss ? (x->loss > y->loss) - (x->loss < y->loss) : x->order - y->order;
}

static int compare_latest_first(const void *a, const void *b) {
    return ((const Row *)a)->order - ((const Row *)b)->order;
}

static bool any_is_cut_short(const Window *window) {
    return window->study->counts[TRIAL_PAUSED] + window->study->counts[TRIAL_PRUNED] > 0;
}

static void sort_trials(const Window *window, Rows *results, Rows *pending, Rows *others) {
    const Study *study = window->study;
    bool forecasts = any_is_cut_short(window);
    Forecast forecast = forecasts ? forecast_make(window) : (Forecast){0};
    for (int i = window->count - 1; i >= 0; i--) {
        int number = window->numbers[i];
        const Trial *trial = study_trial(study, number);
        const double *setting = history_setting(study, number);
        bool live = trial->state <= TRIAL_RUNNING;
        if (trial->state == TRIAL_FAILED && trial->failure != FAILURE_LOST)
            add_row(results, setting, INFINITY);
        else if (trial_is_ranked(trial) && (forecasts || !live))
            add_row(results, setting,
                    forecasts ? forecast_final(&forecast, number)
                              : history_loss(study, trial->objective));
        else
            add_row(live && pending->count < EVIDENCE_MAX_PENDING ? pending : others, setting, 0);
    }
}

static void to_normal_scores(Row *rows, int count) {
    double losses[WINDOW_MAX];
    for (int i = 0; i < count; i++)
        losses[i] = rows[i].loss;
    statistics_normal_scores(losses, count);
    for (int i = 0; i < count; i++)
        rows[i].loss = losses[i];
}

/* The earlier search gives way, a result for a result, as this one's come in. */
static int add_priors(const Study *study, Rows *results) {
    int width = study->spec->space.count, known = (int)study->priors->len / width;
    int count = MIN(known, MAX_PRIOR_RESULTS - results->count), own = results->count;
    for (int i = 0; i < count; i++) {
        int rank = i * known / count;
        add_row(results, &g_array_index(study->priors, double, (size_t)rank *width), rank);
    }
    if (count > 0) {
        to_normal_scores(results->rows, own);
        to_normal_scores(results->rows + own, count);
    }
    return MAX(count, 0);
}

/* Keeps the best half of what fits and, of the rest, the latest. */
static void trim_results(Rows *results, Rows *others) {
    enum { BEST = EVIDENCE_MAX_RESULTS / 2 };
    qsort(results->rows, results->count, sizeof(Row), compare_losses);
    if (results->count <= EVIDENCE_MAX_RESULTS)
        return;
    qsort(results->rows + BEST, results->count - BEST, sizeof(Row), compare_latest_first);
    while (results->count > EVIDENCE_MAX_RESULTS)
        add_row(others, results->rows[--results->count].setting, 0);
    qsort(results->rows, results->count, sizeof(Row), compare_losses);
}

static double *copy_points(const Evidence *evidence, const Rows *rows, double *point) {
    for (int i = 0; i < rows->count; i++)
        for (int d = 0; d < evidence->dimensions; d++) {
            double value = rows->rows[i].setting[d];
            *point++ = isnan(value) ? 0.5 : parameter_position(&evidence->axes[d], value);
        }
    return point;
}

static Evidence *make(const Study *study, const Rows *results, const Rows *pending,
                      const Rows *others) {
    const Space *space = &study->spec->space;
    Evidence *evidence = g_new(Evidence, 1);
    *evidence = (Evidence){
        .dimensions = space->count,
        .axes = g_memdup2(space->parameters, space->count * sizeof(Parameter)),
        .results = results->count,
        .pending = pending->count,
        .others = others->count,
        .points =
            g_new(double, (size_t)(results->count + pending->count + others->count) * space->count),
        .losses = g_new(double, results->count),
        .random = random_stream(study->spec->seed + 1, ~(uint64_t)study_originals(study))};
    for (int d = 0; d < space->count; d++) {
        evidence->axes[d].name = NULL;
        evidence->axes[d].choices = NULL;
    }
    for (int i = 0; i < results->count; i++)
        evidence->losses[i] = results->rows[i].loss;
    double *next = copy_points(evidence, results, evidence->points);
    copy_points(evidence, others, copy_points(evidence, pending, next));
    return evidence;
}

Evidence *evidence_gather(const Window *window) {
    const Study *study = window->study;
    int dimensions = window->spec->space.count;
    if (dimensions == 0)
        return NULL;
    Rows results = {.count = 0}, pending = {.count = 0}, others = {.count = 0};
    sort_trials(window, &results, &pending, &others);
    int priors = add_priors(study, &results);
    trim_results(&results, &others);
    if (results.count < CLAMP(dimensions, FEWEST_STARTS, MOST_STARTS) ||
        results.rows[0].loss == results.rows[results.count - 1].loss)
        return NULL;
    Evidence *evidence = make(study, &results, &pending, &others);
    evidence->trial = study_originals(study) + 1;
    evidence->rough = priors > 0 || any_is_cut_short(window);
    return evidence;
}

void evidence_free(Evidence *evidence) {
    if (!evidence)
        return;
    g_free(evidence->axes);
    g_free(evidence->points);
    g_free(evidence->losses);
    g_free(evidence);
}

double evidence_log_clearance(const Evidence *evidence, const double *point) {
    double nearest = INFINITY;
    for (int i = 0; i < evidence->results + evidence->pending; i++) {
        double squared = 0;
        for (int d = 0; d < evidence->dimensions; d++)
            squared += evidence_separation(evidence, d, point[d], evidence_point(evidence, i)[d]);
        nearest = fmin(nearest, squared);
    }
    return log(nearest + 1e-9) / 2;
}

void evidence_random_point(const Evidence *evidence, Random *random, double *point) {
    for (int d = 0; d < evidence->dimensions; d++)
        point[d] = parameter_snap(&evidence->axes[d], random_uniform(random));
}

void evidence_point_near(const Evidence *evidence, Random *random, const double *centre,
                         double spread, double *point) {
    for (int d = 0; d < evidence->dimensions; d++) {
        const Parameter *axis = &evidence->axes[d];
        /* A discrete axis needs a stride that can reach its next level. */
        double position = centre[d] + fmax(spread, 0.5 / axis->levels) * random_normal(random);
        if (!axis->ordered)
            position =
                random_uniform(random) < fmax(spread, 0.2) ? random_uniform(random) : centre[d];
        point[d] = parameter_snap(axis, position);
    }
}

static bool same_point(const double *a, const double *b, int dimensions) {
    for (int d = 0; d < dimensions; d++)
        if (fabs(a[d] - b[d]) > SAME_POSITION)
            return false;
    return true;
}

static bool is_known(const Proposals *proposals, const Evidence *evidence, const double *point) {
    for (int i = 0; i < proposals->count; i++)
        if (same_point(point, proposals->points[i], evidence->dimensions))
            return true;
    for (int i = 0; i < evidence->results + evidence->pending + evidence->others; i++)
        if (same_point(point, evidence_point(evidence, i), evidence->dimensions))
            return true;
    return false;
}

void proposals_offer(Proposals *proposals, const Evidence *evidence, const double *point,
                     double score) {
    int place = MIN(proposals->count, PROPOSALS_MAX - 1);
    bool is_full = proposals->count == PROPOSALS_MAX;
    if (isnan(score) || (is_full && score <= proposals->scores[place]) ||
        is_known(proposals, evidence, point))
        return;
    size_t size = evidence->dimensions * sizeof *point;
    for (; place > 0 && score > proposals->scores[place - 1]; place--) {
        memcpy(proposals->points[place], proposals->points[place - 1], size);
        proposals->scores[place] = proposals->scores[place - 1];
    }
    memcpy(proposals->points[place], point, size);
    proposals->scores[place] = score;
    proposals->count += !is_full;
}

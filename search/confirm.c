#include "search/confirm.h"

#include <math.h>

#include "search/budget.h"
#include "search/history.h"
#include "search/statistics.h"

enum { MAX_SEEDS = 100 };

typedef struct {
    int number, started, ended, count;
    double values[MAX_SEEDS];
    double mean, spread;
} Leader;

typedef struct {
    Leader leaders[BUDGET_MAX_LEADERS];
    int count;
    bool complete;
} Confirmation;

static void gather_repeats(const Study *study, Leader *leader) {
    bool diverged = false;
    for (int i = 0; i < history_size(study, LIST_REPEATS); i++) {
        const Trial *trial = study_trial(study, history_at(study, LIST_REPEATS, i));
        if (trial->repeats != leader->number)
            continue;
        leader->started++;
        diverged |= trial->failure == FAILURE_DIVERGED;
        leader->ended += trial->state >= TRIAL_COMPLETED;
        if (trial->state == TRIAL_COMPLETED && trial->points > 0 && leader->count < MAX_SEEDS)
            leader->values[leader->count++] = trial->objective;
    }
    /* The mean of the seeds that happened to survive would flatter it. */
    leader->count = diverged ? 0 : leader->count;
    leader->mean = leader->count > 0 ? statistics_mean(leader->values, leader->count) : NAN;
    leader->spread = leader->count > 1 ? statistics_deviation(leader->values, leader->count) : NAN;
}

static void gather(const Study *study, Confirmation *confirmation) {
    int numbers[BUDGET_MAX_LEADERS], top = (int)study->spec->confirm_top;
    confirmation->count = top > 0 ? history_leaders(study, top, numbers) : 0;
    confirmation->complete = confirmation->count > 0;
    for (int i = 0; i < confirmation->count; i++) {
        Leader *leader = &confirmation->leaders[i];
        *leader = (Leader){.number = numbers[i]};
        gather_repeats(study, leader);
        confirmation->complete &= leader->ended >= study->spec->confirm_seeds;
    }
}

static bool has_better_mean(const Study *study, const Leader *leader, const Leader *other) {
    return leader->count > 0 && (other->count == 0 || history_loss(study, leader->mean) <
                                                          history_loss(study, other->mean));
}

static void gather_by_mean(const Study *study, Confirmation *confirmation) {
    gather(study, confirmation);
    for (int i = 1; i < confirmation->count; i++)
        for (Leader *leader = &confirmation->leaders[i];
             leader > confirmation->leaders && has_better_mean(study, leader, leader - 1);
             leader--) {
            Leader behind = leader[-1];
            leader[-1] = *leader;
            *leader = behind;
        }
}

int confirm_next(const Study *study) {
    Confirmation confirmation;
    gather(study, &confirmation);
    int next = 0, fewest = (int)study->spec->confirm_seeds;
    for (int i = 0; i < confirmation.count; i++)
        if (confirmation.leaders[i].started < fewest) {
            fewest = confirmation.leaders[i].started;
            next = confirmation.leaders[i].number;
        }
    return next;
}

int confirm_winner(const Study *study) {
    Confirmation confirmation;
    gather_by_mean(study, &confirmation);
    return confirmation.complete ? confirmation.leaders[0].number : 0;
}

double confirm_mean(Study *study, int number) {
    Confirmation confirmation;
    gather(study, &confirmation);
    for (int i = 0; confirmation.complete && i < confirmation.count; i++)
        if (confirmation.leaders[i].number == number)
            return confirmation.leaders[i].mean;
    return NAN;
}

/* Student's t that 5% of chance differences pass, either way. */
static double critical_t(int freedom) {
    static const double first[] = {12.71, 4.30, 3.18, 2.78, 2.57, 2.45};
    return freedom <= (int)G_N_ELEMENTS(first) ? first[freedom - 1] : 1.96 + 2.75 / freedom;
}

/* A t-test of the best two means, on the spread pooled over all leaders. */
static bool are_distinct(const Confirmation *confirmation) {
    const Leader *leaders = confirmation->leaders;
    double squares = 0;
    int freedom = 0;
    for (int i = 0; i < confirmation->count; i++)
        if (leaders[i].count > 1) {
            squares += (leaders[i].count - 1) * leaders[i].spread * leaders[i].spread;
            freedom += leaders[i].count - 1;
        }
    if (freedom == 0 || confirmation->count < 2 || leaders[1].count == 0)
        return false;
    double noise = sqrt(squares / freedom * (1.0 / leaders[0].count + 1.0 / leaders[1].count));
    return fabs(leaders[0].mean - leaders[1].mean) > critical_t(freedom) * noise;
}

static char *describe(const Confirmation *confirmation) {
    const Leader *best = &confirmation->leaders[0], *second = best + 1;
    if (!confirmation->complete)
        return g_strdup("not every repeat of the leaders has ended");
    if (best->count == 0)
        return g_strdup("every repeat failed, so the leaders keep their order");
    if (confirmation->count < 2 || second->count == 0)
        return g_strdup_printf("trial %d averages %.4g on fresh seeds", best->number, best->mean);
    return g_strdup_printf(
        are_distinct(confirmation)
            ? "trial %d beats trial %d on fresh seeds, %.4g against %.4g"
            : "trials %d and %d can't be told apart: on fresh seeds they average "
              "%.4g and %.4g, which the seed alone could explain",
        best->number, second->number, best->mean, second->mean);
}

static Json *leader_json(const Study *study, const Leader *leader) {
    Json *json = json_object();
    json_set_number(json, "number", leader->number);
    json_set_number(json, "objective", study_trial(study, leader->number)->objective);
    json_add(json, "mean", json_optional_number(leader->mean));
    json_add(json, "spread", json_optional_number(leader->spread));
    json_set_number(json, "seeds", leader->count);
    json_add(json, "values", cJSON_CreateDoubleArray(leader->values, leader->count));
    return json;
}

Json *confirm_json(Study *study) {
    if (history_size(study, LIST_REPEATS) == 0)
        return NULL;
    Confirmation confirmation;
    gather_by_mean(study, &confirmation);
    Json *json = json_object(), *trials = json_add(json, "trials", json_array());
    for (int i = 0; i < confirmation.count; i++)
        json_push(trials, leader_json(study, &confirmation.leaders[i]));
    g_autofree char *message = describe(&confirmation);
    json_set_bool(json, "complete", confirmation.complete);
    json_set_bool(json, "distinct", confirmation.complete && are_distinct(&confirmation));
    json_set_string(json, "message", message);
    return json;
}

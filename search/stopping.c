#include "search/stopping.h"

#include <math.h>

#include "search/budget.h"
#include "search/forecast.h"

enum { FEW_TRIALS = 3, MEDIAN_PEERS = 4, FINAL_STOP_PEERS = 3 };
#define MEDIAN_WARM_UP 0.2
/* A stop that can't be undone needs a promise this far below the price. */
#define FINAL_STOP_DISCOUNT 0.5
/* The most of its length that a trial may take for the second look that it is owed. */
#define SECOND_LOOK_SHARE 0.34
/* A first look after this much of the length is late; this share of the trials may pass it. */
#define LATE_LOOK_SHARE 0.25
#define LATE_LOOK_PASSING 0.25

typedef struct {
    bool (*lets_go_on)(const Window *window, int number);
    int (*pick)(const Window *window);
} Rule;

static const Trial *trial_of(const Window *window, int number) {
    return study_trial(window->study, number);
}

static double previous_epoch(const Trial *trial) {
    return trial->points > 1 ? trial->curve[trial->points - 2].epoch : 0;
}

static bool is_at_look(const Window *window, int number) {
    const Trial *trial = trial_of(window, number);
    double look = FORECAST_LOOK * window_length(window, number);
    return floor(trial_epoch(trial) / look) > floor(previous_epoch(trial) / look);
}

static bool can_resume(const Window *window, int number, double free_epochs) {
    const Trial *trial = trial_of(window, number);
    return trial->state == TRIAL_PAUSED && trial->points > 0 &&
           (window_remaining(window, number) <= free_epochs ||
            budget_is_leader(window->study, number));
}

static int pick_any(const Window *window) {
    const Study *study = window->study;
    return history_size(study, LIST_PAUSED) > 0 ? history_at(study, LIST_PAUSED, 0) : 0;
}

static bool median_lets_go_on(const Window *window, int number) {
    double epoch = trial_epoch(trial_of(window, number));
    if (!is_at_look(window, number) ||
        epoch < 0.999 * MEDIAN_WARM_UP * window_length(window, number))
        return true;
    Place place = window_place(window, number, epoch, true);
    return place.peers < MEDIAN_PEERS || 2 * place.better <= place.peers;
}

/* The highest rung at or below `epoch`, or 0. */
static double asha_rung(const Window *window, double epoch) {
    double factor = window->spec->asha_factor, first = window->spec->asha_first_epoch;
    if (first == 0)
        first = CLAMP(1, window->usual_length / pow(factor, 4), window->usual_length / factor);
    double rungs = floor(log(epoch / first) / log(factor) + 1e-6);
    return rungs >= 0 && first > 0 ? first * pow(factor, rungs) : 0;
}

/* A trial that can't pause gets the benefit of the doubt while its rung is nearly empty. */
static bool asha_promotes(const Window *window, int number) {
    const Trial *trial = trial_of(window, number);
    double rung = asha_rung(window, trial_epoch(trial)), factor = window->spec->asha_factor;
    if (rung == 0)
        return true;
    Place place = window_place(window, number, fmax(rung, trial->curve[0].epoch), false);
    double passing = (place.peers + 1) / factor;
    return trial->resumable ? place.better + 1 <= passing : passing < 1 || place.better < passing;
}

static bool asha_lets_go_on(const Window *window, int number) {
    const Trial *trial = trial_of(window, number);
    return asha_rung(window, trial_epoch(trial)) == asha_rung(window, previous_epoch(trial)) ||
           asha_promotes(window, number);
}

/* The farthest trained goes first, and among those the best. */
static int asha_pick(const Window *window) {
    double free_epochs = budget_free_epochs(window), highest = -INFINITY;
    int picked = 0;
    for (int i = 0; i < window->count; i++) {
        int number = window->numbers[i];
        const Trial *trial = trial_of(window, number);
        if (!can_resume(window, number, free_epochs) || trial_epoch(trial) < highest ||
            (trial_epoch(trial) == highest &&
             !history_ahead(window->study, number, trial->objective, picked)))
            continue;
        if (asha_promotes(window, number)) {
            picked = number;
            highest = trial_epoch(trial);
        }
    }
    return picked;
}

/* Where epochs or time are the budget and no new trial can start, spare epochs cost nothing. */
static double auto_price(const Forecast *forecast) {
    const Window *window = forecast->window;
    bool spare = budget_counts_epochs(window->spec) && !budget_allows_new(window, NULL, 0);
    return spare ? 0 : forecast_new_promise(forecast);
}

typedef enum { LOOK_BY_PROMISE, LOOK_OWED, LOOK_REFUSED } SecondLook;

/* One point can't show a slow starter. Where trials are the budget, each setting is dear, and is
 * seen twice if that is cheap. A late first look is enough to rank by, and there promise alone
 * would send every middling trial on. */
static SecondLook second_look(const Window *window, int number) {
    const Trial *trial = trial_of(window, number);
    double length = window_length(window, number), epoch = trial_epoch(trial);
    if (budget_counts_epochs(window->spec) || previous_epoch(trial) >= FORECAST_LOOK * length)
        return LOOK_BY_PROMISE;
    if (2 * epoch <= SECOND_LOOK_SHARE * length)
        return LOOK_OWED;
    if (epoch < LATE_LOOK_SHARE * length)
        return LOOK_BY_PROMISE;
    Place place = window_place(window, number, epoch, true);
    return place.better + 1 <= LATE_LOOK_PASSING * (place.peers + 1) ? LOOK_BY_PROMISE
                                                                     : LOOK_REFUSED;
}

static double auto_promise(const Forecast *forecast, int number) {
    return second_look(forecast->window, number) == LOOK_REFUSED
               ? 0
               : forecast_promise(forecast, number);
}

/* The first few trials all pause, since there is nothing yet to price them against. */
static bool auto_lets_go_on(const Window *window, int number) {
    if (!is_at_look(window, number) || second_look(window, number) == LOOK_OWED)
        return true;
    const Trial *trial = trial_of(window, number);
    Forecast forecast = forecast_make(window);
    double promise = auto_promise(&forecast, number);
    if (trial->resumable)
        return promise >= forecast_new_promise(&forecast) &&
               study_originals(window->study) > FEW_TRIALS;
    Place place = window_place(window, number, trial_epoch(trial), true);
    return place.peers < FINAL_STOP_PEERS || 3 * place.better < place.peers ||
           promise >= FINAL_STOP_DISCOUNT * auto_price(&forecast);
}

static int auto_pick(const Window *window) {
    if (study_originals(window->study) <= FEW_TRIALS && budget_allows_new(window, NULL, 0))
        return 0;
    Forecast forecast = forecast_make(window);
    double free_epochs = budget_free_epochs(window), highest = auto_price(&forecast);
    int picked = 0;
    for (int i = 0; i < window->count; i++) {
        int number = window->numbers[i];
        double promise =
            can_resume(window, number, free_epochs) ? auto_promise(&forecast, number) : 0;
        if (promise > highest) {
            picked = number;
            highest = promise;
        }
    }
    return picked;
}

static const Rule rules[] = {[STOPPING_AUTO] = {auto_lets_go_on, auto_pick},
                             [STOPPING_ASHA] = {asha_lets_go_on, asha_pick},
                             [STOPPING_MEDIAN] = {median_lets_go_on, pick_any}};

bool stopping_is_on(const Spec *spec) {
    return spec->early_stopping == STOPPING_AUTO ? spec_most_settings(spec) > FEW_TRIALS
                                                 : spec->early_stopping != STOPPING_NONE;
}

bool stopping_pauses(const Spec *spec) {
    return spec->early_stopping != STOPPING_MEDIAN;
}

bool stopping_lets_go_on(const Window *window, int number) {
    return rules[window->spec->early_stopping].lets_go_on(window, number);
}

int stopping_pick(const Window *window) {
    const Study *study = window->study;
    if (history_size(study, LIST_UNJUDGED) > 0)
        return history_at(study, LIST_UNJUDGED, 0);
    if (!stopping_is_on(window->spec) || window->usual_length == 0)
        return pick_any(window);
    if (history_size(study, LIST_PAUSED) == 0 || budget_is_closed(study))
        return 0;
    return rules[window->spec->early_stopping].pick(window);
}

bool stopping_would_resume(const Window *window, int number) {
    const Trial *trial = trial_of(window, number);
    if (trial->repeats || trial->points == 0 || window->usual_length == 0 ||
        budget_is_leader(window->study, number))
        return true;
    if (window->spec->early_stopping == STOPPING_ASHA)
        return asha_promotes(window, number);
    Forecast forecast = forecast_make(window);
    return auto_promise(&forecast, number) >= forecast_new_promise(&forecast);
}

#include "search/standings.h"

#include <math.h>

#include "search/budget.h"
#include "search/confirm.h"
#include "search/forecast.h"
#include "search/stopping.h"

/* Kept for trials that wouldn't go on as things stand. One that loses its own can start over. */
enum { KEPT_CHECKPOINTS = 8 };

int standings_winner(Study *study) {
    int winner = history_size(study, LIST_REPEATS) > 0 ? confirm_winner(study) : 0;
    if (winner == 0)
        history_leaders(study, 1, &winner);
    return winner;
}

bool standings_can_win(Study *study, int number, double value) {
    int64_t places = MAX(study->spec->confirm_top, 1);
    if (study_trial(study, number)->repeats || !isfinite(value))
        return false;
    for (int i = 0; places > 0 && i < history_size(study, LIST_RESTING); i++) {
        int other = history_at(study, LIST_RESTING, i);
        if (other != number && history_ahead(study, number, value, other))
            break;
        places -= other != number && study_trial(study, other)->state != TRIAL_PAUSED;
    }
    return places > 0;
}

int standings_spare_weights(Study *study) {
    for (int i = 0; i < history_size(study, LIST_WEIGHTS); i++) {
        int number = history_at(study, LIST_WEIGHTS, i);
        const Trial *trial = study_trial(study, number);
        if (trial->state > TRIAL_PRUNED ||
            (trial->state > TRIAL_RUNNING && !standings_can_win(study, number, trial->objective)))
            return number;
    }
    return 0;
}

int standings_worst_checkpoint(Study *study) {
    Window window;
    window_open(&window, study);
    Forecast forecast = forecast_make(&window);
    double least = INFINITY;
    int worst = 0;
    for (int i = 0; i < history_size(study, LIST_CHECKPOINTS); i++) {
        int number = history_at(study, LIST_CHECKPOINTS, i);
        const Trial *trial = study_trial(study, number);
        if (trial->state != TRIAL_PAUSED)
            continue;
        bool sure = trial->repeats || trial->points == 0 || budget_is_leader(study, number);
        double promise = sure ? G_MAXDOUBLE : forecast_promise(&forecast, number);
        if (worst == 0 || promise < least) {
            least = promise;
            worst = number;
        }
    }
    return worst;
}

int standings_spare_checkpoint(Study *study) {
    const Spec *spec = study->spec;
    int paused = 0;
    for (int i = 0; i < history_size(study, LIST_CHECKPOINTS); i++) {
        int number = history_at(study, LIST_CHECKPOINTS, i);
        if (study_trial(study, number)->state > TRIAL_PAUSED)
            return number;
        paused += study_trial(study, number)->state == TRIAL_PAUSED;
    }
    if (paused <= KEPT_CHECKPOINTS + spec->confirm_top || !stopping_is_on(spec) ||
        !stopping_pauses(spec))
        return 0;
    Window window;
    window_open(&window, study);
    int worst = standings_worst_checkpoint(study);
    return stopping_would_resume(&window, worst) ? 0 : worst;
}

int standings_rank(const Study *study, int number) {
    const Trial *trial = study_trial(study, number);
    if (!trial_is_ranked(trial) || history_size(study, LIST_REPEATS) > 0)
        return 0;
    int rank = 1 + history_place(study, LIST_RESTING, number);
    for (int i = 0; i < history_size(study, LIST_LIVE); i++) {
        int other = history_at(study, LIST_LIVE, i);
        rank += other != number && trial_is_ranked(study_trial(study, other)) &&
                !history_ahead(study, number, trial->objective, other);
    }
    return rank;
}

#include "search/forecast.h"

#include <math.h>

#include "search/statistics.h"

#define MARGIN_SHARE 0.2
#define PRIOR_PACE 0.5
#define PRIOR_TRIALS 3.0
#define OWN_WEIGHT 0.7
#define TAIL 3.0

/* A trial as it stood at one of its points. */
typedef struct {
    double epoch, length;
    double gap;  /* to the best so far */
    double pace; /* NAN with no earlier point */
} Stage;

static double gap_at(const Forecast *forecast, int number, double epoch) {
    double loss = window_loss_at(forecast->window, number, epoch);
    return log1p(CLAMP((loss - forecast->best) / forecast->margin, 0, 1e12));
}

static Stage stage_at(const Forecast *forecast, int number, double epoch) {
    const Trial *trial = study_trial(forecast->window->study, number);
    double length = window_length(forecast->window, number);
    double earlier = fmax(epoch / 2, trial->curve[0].epoch);
    Stage stage = {fmax(epoch, FORECAST_LOOK * length / 2), length, gap_at(forecast, number, epoch),
                   NAN};
    if (earlier > 0 && earlier < epoch)
        stage.pace = fmax(gap_at(forecast, number, earlier) - stage.gap, 0) / log(epoch / earlier);
    return stage;
}

static Stage stage_now(const Forecast *forecast, int number) {
    return stage_at(forecast, number, trial_epoch(study_trial(forecast->window->study, number)));
}

static double first_look(const Window *window, int number) {
    const Trial *trial = study_trial(window->study, number);
    int before = trial_points_until(trial, 0.999 * FORECAST_LOOK * window_length(window, number));
    return before < trial->points ? trial->curve[before].epoch : NAN;
}

static bool is_ranked(const Trial *trial) {
    return trial->points > 0 && trial->state <= TRIAL_PRUNED;
}

static void set_scale(Forecast *forecast) {
    const Window *window = forecast->window;
    double losses[WINDOW_MAX];
    int count = 0;
    for (int i = 0; i < window->count; i++) {
        const Trial *trial = study_trial(window->study, window->numbers[i]);
        if (is_ranked(trial))
            losses[count++] = history_loss(window->study, trial->objective);
    }
    statistics_sort(losses, count);
    int middle = count / 2;
    while (middle + 1 < count && losses[middle] == losses[0])
        middle++;
    forecast->best = count > 0 ? losses[0] : 0;
    forecast->margin = count > 0 ? MARGIN_SHARE * (losses[middle] - losses[0]) : 0;
    if (!(forecast->margin > 0 && isfinite(forecast->margin)))
        forecast->margin = MARGIN_SHARE * fabs(forecast->best) + 1e-300;
}

Forecast forecast_make(const Window *window) {
    Forecast forecast = {.window = window};
    set_scale(&forecast);
    double sum = PRIOR_TRIALS * PRIOR_PACE, count = PRIOR_TRIALS;
    for (int i = 0; i < window->count; i++) {
        int number = window->numbers[i];
        const Trial *trial = study_trial(window->study, number);
        double first = is_ranked(trial) ? first_look(window, number) : NAN,
               last = trial_epoch(trial);
        if (first > 0 && last > first) {
            sum += fmax(gap_at(&forecast, number, first) - gap_at(&forecast, number, last), 0);
            count += log(last / first);
        }
    }
    forecast.pace = sum / count;
    return forecast;
}

static double expected_drop(const Forecast *forecast, Stage stage) {
    double pace = isnan(stage.pace) ? forecast->pace
                                    : OWN_WEIGHT * stage.pace + (1 - OWN_WEIGHT) * forecast->pace;
    return stage.length > stage.epoch ? pace * log(stage.length / stage.epoch) : 0;
}

static double expected_gain(const Forecast *forecast, Stage stage) {
    double drop = expected_drop(forecast, stage);
    return drop > 0 ? drop / (1 + drop) * pow(1 + stage.gap / (TAIL * drop), -TAIL) : 0;
}

static double expected_cost(Stage stage) {
    return fmax(stage.length - stage.epoch, 1e-9);
}

double forecast_promise(const Forecast *forecast, int number) {
    const Trial *trial = study_trial(forecast->window->study, number);
    Stage stage = stage_now(forecast, number);
    double again =
        trial->state == TRIAL_PAUSED ? fmax(trial_epoch(trial) - trial->checkpoint_epoch, 0) : 0;
    return expected_gain(forecast, stage) / (expected_cost(stage) + again);
}

double forecast_new_promise(const Forecast *forecast) {
    const Window *window = forecast->window;
    double gains[WINDOW_MAX], costs[WINDOW_MAX], looking = 0, price = 0;
    int count = 0;
    for (int i = window->first_recent; i < window->count; i++) {
        double epoch = first_look(window, window->numbers[i]);
        if (isnan(epoch))
            continue;
        Stage stage = stage_at(forecast, window->numbers[i], epoch);
        gains[count] = expected_gain(forecast, stage);
        costs[count++] = expected_cost(stage);
        looking += stage.epoch;
    }
    for (int round = 0; looking > 0 && round < 8; round++) {
        double gain = 0, cost = looking;
        for (int i = 0; i < count; i++)
            if (gains[i] > price * costs[i]) {
                gain += gains[i];
                cost += costs[i];
            }
        price = gain / cost;
    }
    return price;
}

double forecast_final(const Forecast *forecast, int number) {
    Stage stage = stage_now(forecast, number);
    bool ended = study_trial(forecast->window->study, number)->state == TRIAL_COMPLETED;
    return stage.gap - (ended ? 0 : 0.5 * expected_drop(forecast, stage));
}

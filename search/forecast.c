#include "search/forecast.h"

#include <float.h>
#include <math.h>

#include "search/budget.h"
#include "search/statistics.h"

/* The margin, as a share of the way from the best loss to the median one. */
#define MARGIN_SHARE 0.5
/* Until trials show otherwise, a gap closes as 1 / epochs does; the belief weighs about one trial.
 */
#define PRIOR_PACE 1.0
#define PRIOR_WEIGHT 3.0
/* What a trial's own pace counts for, against the general one. */
#define OWN_WEIGHT 0.7
/* The shape of the Lomax distribution of what a trial will close; lower is more surprising. */
#define TAIL 3.0
/* A trial may be paused again, so it costs less than all of its remaining epochs. */
#define COST_POWER 0.75
/* Curves flatten, so one that is under way keeps only this much of its pace. */
#define SLOWING 0.5
#define WIDEST_GAP 1e12

enum { PRICE_ROUNDS = 8 };

/* A trial as it stood at one of its points. */
typedef struct {
    double epoch, length;
    double gap;
    double pace;  /* how fast the gap was closing, by the logarithm of the epoch; NAN at first */
    double trend; /* what it would close, were the curve to go on as it was going */
} Stage;

static double gap_of(const Forecast *forecast, double loss) {
    return log1p(fmin(fmax((loss - forecast->best) / forecast->margin, 0), WIDEST_GAP));
}

static double gap_at(const Forecast *forecast, int number, double epoch) {
    return gap_of(forecast, window_loss_at(forecast->window, number, epoch));
}

/* Each stretch gains a fixed share of what the one before it did. Two points make a straight line.
 */
static double trend_loss(const Window *window, int number, double epoch) {
    const Trial *trial = study_trial(window->study, number);
    bool shows_bend = trial_points_until(trial, epoch) >= 3;
    double span = epoch - trial->curve[0].epoch;
    double stretch = shows_bend ? fmin(epoch / 3, span / 2) : span;
    double now = window_loss_at(window, number, epoch);
    double before = window_loss_at(window, number, epoch - stretch), gain = before - now;
    if (!(gain > 0))
        return now;
    double earlier_gain =
        shows_bend ? window_loss_at(window, number, epoch - 2 * stretch) - before : 0;
    double share = fmin(gain / fmax(earlier_gain, gain), 0.999);
    double stretches = fmax(window_length(window, number) - epoch, 0) / stretch;
    return now - gain * share * (1 - pow(share, stretches)) / (1 - share);
}

static Stage stage_at(const Forecast *forecast, int number, double epoch) {
    const Window *window = forecast->window;
    double length = window_length(window, number);
    double earlier = fmax(epoch / 2, study_trial(window->study, number)->curve[0].epoch);
    Stage stage = {.epoch = fmax(epoch, FORECAST_LOOK * length / 2),
                   .length = length,
                   .gap = gap_at(forecast, number, epoch),
                   .pace = NAN};
    if (earlier > 0 && earlier < epoch) {
        stage.pace = fmax(gap_at(forecast, number, earlier) - stage.gap, 0) / log(epoch / earlier);
        stage.trend = stage.gap - gap_of(forecast, trend_loss(window, number, epoch));
    }
    return stage;
}

static Stage stage_now(const Forecast *forecast, int number) {
    return stage_at(forecast, number, trial_epoch(study_trial(forecast->window->study, number)));
}

/* NAN for a trial that hasn't got that far. */
static double first_look(const Window *window, int number) {
    const Trial *trial = study_trial(window->study, number);
    int before = trial_points_until(trial, FORECAST_LOOK * window_length(window, number));
    return before < trial->points ? trial->curve[before].epoch : NAN;
}

static void set_scale(Forecast *forecast) {
    const Window *window = forecast->window;
    double losses[WINDOW_MAX];
    int count = 0;
    for (int i = 0; i < window->count; i++) {
        const Trial *trial = study_trial(window->study, window->numbers[i]);
        if (trial_is_ranked(trial))
            losses[count++] = history_loss(window->study, trial->objective);
    }
    statistics_sort(losses, count);
    forecast->best = count > 0 ? losses[0] : 0;
    forecast->margin = MARGIN_SHARE * statistics_median_excess(losses, count);
    if (forecast->margin == 0)
        forecast->margin = MARGIN_SHARE * fabs(forecast->best) + DBL_MIN;
}

Forecast forecast_make(const Window *window) {
    Forecast forecast = {.window = window};
    set_scale(&forecast);
    for (int i = 0; i < window->count; i++) {
        int number = window->numbers[i];
        const Trial *trial = study_trial(window->study, number);
        double first = first_look(window, number), last = trial_epoch(trial);
        if (trial_is_ranked(trial) && first > 0 && last > first) {
            forecast.closed +=
                fmax(gap_at(&forecast, number, first) - gap_at(&forecast, number, last), 0);
            forecast.ran += log(last / first);
        }
    }
    return forecast;
}

static double left_to_run(Stage stage) {
    return stage.length > stage.epoch ? log(stage.length / stage.epoch) : 0;
}

static double expected_gain(const Forecast *forecast, Stage stage) {
    double pace = (forecast->closed + PRIOR_WEIGHT * PRIOR_PACE) / (forecast->ran + PRIOR_WEIGHT);
    if (!isnan(stage.pace))
        pace += OWN_WEIGHT * (stage.pace - pace);
    double closing = fmax(pace * left_to_run(stage), stage.trend);
    double chance_to_lead = pow(1 + stage.gap / (TAIL * closing), -TAIL);
    return closing > 0 ? chance_to_lead * closing / (1 + closing) : 0;
}

/* In looks, so that the unit in which a trial counts its epochs doesn't matter. */
static double in_looks(const Forecast *forecast, double epochs) {
    return epochs / (FORECAST_LOOK * forecast->window->usual_length);
}

static double expected_cost(const Forecast *forecast, Stage stage) {
    return pow(fmax(in_looks(forecast, stage.length - stage.epoch), DBL_EPSILON), COST_POWER);
}

double forecast_promise(const Forecast *forecast, int number) {
    const Trial *trial = study_trial(forecast->window->study, number);
    Stage stage = stage_now(forecast, number);
    double unsaved =
        trial->state == TRIAL_PAUSED ? trial_epoch(trial) - trial->checkpoint_epoch : 0;
    return expected_gain(forecast, stage) /
           (expected_cost(forecast, stage) + in_looks(forecast, fmax(unsaved, 0)));
}

/* The gain for the cost of this policy: look at trials like the recent ones, and go on with those
 * that beat the price. The best such ratio is the price itself, so each round improves it. */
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
        costs[count++] = expected_cost(forecast, stage);
        /* Where trials are the budget, each gets its first look anyway, however long that is. */
        looking += budget_counts_epochs(window->spec) ? in_looks(forecast, stage.epoch) : 1;
    }
    for (int round = 0; looking > 0 && round < PRICE_ROUNDS; round++) {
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

/* With none of the prior's hope, which would put paused trials ahead of better, finished ones. */
double forecast_final(const Forecast *forecast, int number) {
    Stage stage = stage_now(forecast, number);
    double pace = forecast->closed / (forecast->ran + 0.5);
    if (!isnan(stage.pace))
        pace = SLOWING * (pace + stage.pace) / 2;
    bool ended = study_trial(forecast->window->study, number)->state == TRIAL_COMPLETED;
    return ended ? stage.gap : stage.gap - pace * left_to_run(stage);
}

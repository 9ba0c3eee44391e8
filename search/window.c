#include "search/window.h"

#include <math.h>
#include <stdlib.h>

static int compare_ints(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

static void add_older(Window *window, ListKind list, int from, int most, int before) {
    for (int i = MAX(from, 0); i < MIN(from + most, history_size(window->study, list)); i++) {
        int number = history_at(window->study, list, i);
        if (number < before && !study_trial(window->study, number)->repeats)
            window->numbers[window->count++] = number;
    }
}

static double parameter_number(const Window *window, int number, int index) {
    const Parameter *parameter = &window->spec->space.parameters[index];
    double value = history_setting(window->study, number)[index];
    return parameter->choices ? cJSON_GetNumberValue(parameter->choices[(int)value]) : value;
}

static bool sets_length(const Window *window, int index) {
    for (int i = 0; i < window->count; i++) {
        const Trial *trial = study_trial(window->study, window->numbers[i]);
        if (trial->state == TRIAL_COMPLETED && trial->points > 0 &&
            trial_epoch(trial) != parameter_number(window, window->numbers[i], index))
            return false;
    }
    return true;
}

static void learn_length(Window *window) {
    double shortest = INFINITY, longest = 0, said = 0;
    int sayers = 0;
    for (int i = 0; i < window->count; i++) {
        const Trial *trial = study_trial(window->study, window->numbers[i]);
        said += trial->length;
        sayers += trial->length > 0;
        if (trial->state == TRIAL_COMPLETED && trial->points > 0) {
            shortest = fmin(shortest, trial_epoch(trial));
            longest = fmax(longest, trial_epoch(trial));
        }
    }
    double given = window->spec->epochs;
    window->usual_length = sayers > 0 ? said / sayers : given > 0 ? given : longest;
    for (int i = 0; shortest < longest && i < window->spec->space.count; i++)
        if (sets_length(window, i))
            window->length_parameter = i;
}

void window_open(Window *window, Study *study) {
    *window = (Window){.study = study, .spec = study->spec, .length_parameter = -1};
    int first = study_count(study) + 1;
    for (int recent = 0; first > 1 && recent < WINDOW_RECENT;)
        recent += !study_trial(study, --first)->repeats;
    add_older(window, LIST_RESTING, 0, WINDOW_BEST, first);
    add_older(window, LIST_LIVE, 0, WINDOW_OTHERS, first);
    add_older(window, LIST_INFEASIBLE, history_size(study, LIST_INFEASIBLE) - WINDOW_OTHERS,
              WINDOW_OTHERS, first);
    qsort(window->numbers, window->count, sizeof(int), compare_ints);
    window->first_recent = window->count;
    for (int number = first; number <= study_count(study); number++)
        if (!study_trial(study, number)->repeats)
            window->numbers[window->count++] = number;
    learn_length(window);
}

double window_length(const Window *window, int number) {
    const Trial *trial = study_trial(window->study, number);
    if (trial->length > 0)
        return trial->length;
    if (window->length_parameter >= 0)
        return fmax(parameter_number(window, number, window->length_parameter), 0);
    return window->usual_length;
}

double window_remaining(const Window *window, int number) {
    const Trial *trial = study_trial(window->study, number);
    double length = window_length(window, number), left = length - trial_epoch(trial);
    /* A length is held as a float, and a last epoch may be reported as 2.9999. */
    return trial->state == TRIAL_COMPLETED || left < 1e-4 * length ? 0 : left;
}

double window_loss_at(const Window *window, int number, double epoch) {
    const Trial *trial = study_trial(window->study, number);
    int points = trial_points_until(trial, epoch + 1e-6 * fabs(epoch));
    if (points == 0 || epoch - 1e-6 * fabs(epoch) > trial_epoch(trial))
        return NAN;
    const CurvePoint *before = &trial->curve[points - 1], *after = before + 1;
    double value = before->value;
    if (points < trial->points && epoch > before->epoch)
        value += (after->value - value) * (epoch - before->epoch) / (after->epoch - before->epoch);
    double loss = history_loss(window->study, value);
    for (int i = 0; !window->spec->objective.over_last && i < points; i++)
        loss = MIN(loss, history_loss(window->study, trial->curve[i].value));
    return loss;
}

Place window_place(const Window *window, int number, double epoch, bool by_share) {
    double own = window_loss_at(window, number, epoch), length = window_length(window, number);
    Place place = {0};
    for (int i = window->first_recent; i < window->count; i++) {
        int peer = window->numbers[i];
        double there = by_share ? epoch * (window_length(window, peer) / length) : epoch;
        double loss = peer == number ? NAN : window_loss_at(window, peer, there);
        place.peers += !isnan(loss);
        place.better += loss < own;
    }
    return place;
}

#include "search/hazards.h"

#include <math.h>
#include <string.h>

/* A band is believed once chance would have made it this rarely. */
#define BAND_CHANCE 0.02

typedef enum { ROLE_NONE, ROLE_SIZE, ROLE_UNKNOWN } MemoryRole;

typedef struct {
    const double *settings[WINDOW_MAX];
    int count;
} Group;

static bool holds_any(const char *name, const char *const *parts) {
    while (*parts && !strcasestr(name, *parts))
        parts++;
    return *parts != NULL;
}

static MemoryRole memory_role(const Parameter *parameter) {
    static const char *const harmless[] = {"lr",       "rate",  "decay", "dropout", "warm",
                                           "momentum", "eps",   "beta",  "seed",    "smooth",
                                           "epoch",    "accum", "sched", NULL};
    static const char *const sizes[] = {"batch",  "bs",    "length", "seq_len",
                                        "hidden", "width", "rank",   NULL};
    if (holds_any(parameter->name, harmless))
        return ROLE_NONE;
    if (parameter->ordered && holds_any(parameter->name, sizes))
        return ROLE_SIZE;
    return parameter->choices || parameter->kind == PARAMETER_INT ? ROLE_UNKNOWN : ROLE_NONE;
}

static bool needs_as_much(const Hazards *hazards, const double *setting, const double *failed) {
    for (int i = 0; i < hazards->study->spec->space.count; i++)
        if ((hazards->roles[i] == ROLE_SIZE && setting[i] < failed[i]) ||
            (hazards->roles[i] == ROLE_UNKNOWN && setting[i] != failed[i]))
            return false;
    return true;
}

/* A larger trial that did run shows that the memory was short for some other reason. */
static void note_too_large(Hazards *hazards, int number, const Group *ran) {
    for (int i = 0; i < ran->count; i++)
        if (needs_as_much(hazards, ran->settings[i], history_setting(hazards->study, number)))
            return;
    hazards->too_large[hazards->too_large_count++] = number;
}

static int count_inside(const Group *group, Hazard band) {
    int count = 0;
    for (int i = 0; i < group->count; i++) {
        double value = group->settings[i][band.parameter];
        count += value >= band.from && value <= band.to;
    }
    return count;
}

/* The band with the most failures and no trial that ran: a value, or all from a value outwards. */
static int widest_band(const Space *space, const Group *failed, const Group *ran, Hazard *widest) {
    int most = 0;
    for (int p = 0; p < space->count; p++)
        for (int i = 0; i < failed->count; i++) {
            double value = failed->settings[i][p];
            const Hazard bands[] = {{p, value, value}, {p, value, INFINITY}, {p, -INFINITY, value}};
            for (int side = 0; side < (space->parameters[p].ordered ? 3 : 1); side++) {
                int count = count_inside(failed, bands[side]);
                if (count > most && count_inside(ran, bands[side]) == 0) {
                    most = count;
                    *widest = bands[side];
                }
            }
        }
    return most;
}

static double chance_of(int failures, int successes) {
    double chance = 1;
    for (int i = 1; i <= failures; i++)
        chance *= (double)i / (successes + i);
    return chance;
}

static void find_bands(Hazards *hazards, Group *failed, const Group *ran) {
    const Space *space = &hazards->study->spec->space;
    for (Hazard band = {0}; hazards->band_count < HAZARDS_MAX;) {
        int failures = widest_band(space, failed, ran, &band), left = 0;
        if (failures < 2 || chance_of(failures, ran->count) * space->count > BAND_CHANCE)
            return;
        hazards->bands[hazards->band_count++] = band;
        for (int i = 0; i < failed->count; i++)
            if (failed->settings[i][band.parameter] < band.from ||
                failed->settings[i][band.parameter] > band.to)
                failed->settings[left++] = failed->settings[i];
        failed->count = left;
    }
}

static void find_for(Hazards *hazards, const Window *window, FailureKind kind, const Group *ran) {
    Group failed = {.count = 0};
    for (int i = window->count - 1; i >= 0 && failed.count < WINDOW_OTHERS; i--) {
        int number = window->numbers[i];
        if (study_trial(window->study, number)->failure != kind)
            continue;
        failed.settings[failed.count++] = history_setting(window->study, number);
        if (kind == FAILURE_OUT_OF_MEMORY)
            note_too_large(hazards, number, ran);
    }
    find_bands(hazards, &failed, ran);
}

void hazards_find(Hazards *hazards, const Window *window) {
    hazards->study = window->study;
    hazards->band_count = hazards->too_large_count = 0;
    if (history_size(window->study, LIST_INFEASIBLE) == 0)
        return;
    for (int i = 0; i < window->spec->space.count; i++)
        hazards->roles[i] = memory_role(&window->spec->space.parameters[i]);
    Group ran = {.count = 0};
    for (int i = 0; i < window->count; i++) {
        const Trial *trial = study_trial(window->study, window->numbers[i]);
        if (trial->points > 0 && trial->state != TRIAL_FAILED)
            ran.settings[ran.count++] = history_setting(window->study, window->numbers[i]);
    }
    find_for(hazards, window, FAILURE_OUT_OF_MEMORY, &ran);
    /* A grid is asked for in full, and a setting that diverges costs little. */
    if (window->spec->sampler != SAMPLER_GRID)
        find_for(hazards, window, FAILURE_DIVERGED, &ran);
}

bool hazards_rule_out(const Hazards *hazards, const double *setting) {
    for (int i = 0; i < hazards->band_count; i++) {
        const Hazard *band = &hazards->bands[i];
        if (setting[band->parameter] >= band->from && setting[band->parameter] <= band->to)
            return true;
    }
    for (int i = 0; i < hazards->too_large_count; i++)
        if (needs_as_much(hazards, setting, history_setting(hazards->study, hazards->too_large[i])))
            return true;
    return false;
}

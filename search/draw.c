#include "search/draw.h"

#include <string.h>

#include "search/random.h"

enum { RANDOM_TRIES = 200, MAX_SCANNED = 1 << 20, PRIORS_TRIED = 3 };

bool draw_is_fresh(const Study *study, const Hazards *hazards, const double *setting) {
    return !history_has_tried(study, setting) && !(hazards && hazards_rule_out(hazards, setting));
}

static int next_prime(int after) {
    int number = after + 1;
    for (int divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0) {
            number++;
            divisor = 1;
        }
    return number;
}

/* A coordinate of the Halton sequence, with each digit scrambled. */
static double halton(int index, int base, Random scramble) {
    double position = 0, cell = 1;
    for (; cell > 1e-9; index /= base) {
        int factor = 1 + random_below(&scramble, base - 1), shift = random_below(&scramble, base);
        cell /= base;
        position += cell * ((index % base * factor + shift) % base);
    }
    return position;
}

/* Fills the parameters that are NAN. */
static void fill_evenly(const Study *study, int index, double *setting) {
    const Space *space = &study->spec->space;
    for (int i = 0, base = 2; i < space->count; i++, base = next_prime(base))
        if (isnan(setting[i]))
            setting[i] = parameter_value(&space->parameters[i],
                                         halton(index, base, random_stream(~study->spec->seed, i)));
}

/* The index-th of `start_from`'s settings, or of the best few of the search that it names. */
static bool given_setting(const Study *study, int index, double *setting) {
    const Space *space = &study->spec->space;
    const Json *params = cJSON_GetArrayItem(study->spec->start_settings, index);
    if (params)
        space_setting(space, params, setting);
    else if (index >= PRIORS_TRIED || (guint)(index * space->count) >= study->priors->len)
        return false;
    for (int i = 0; !params && i < space->count; i++)
        setting[i] = g_array_index(study->priors, double, index * space->count + i);
    fill_evenly(study, index, setting);
    return true;
}

static bool draw_given(Study *study, double *setting) {
    for (; given_setting(study, study->starts_used, setting); study->starts_used++)
        if (!history_has_tried(study, setting))
            return true;
    return false;
}

/* The last parameter changes fastest. */
static void grid_setting(const Space *space, double index, double *setting) {
    for (int i = space->count - 1; i >= 0; i--) {
        const Parameter *parameter = &space->parameters[i];
        setting[i] = parameter_level(parameter, fmod(index, parameter->levels));
        index = floor(index / parameter->levels);
    }
}

static bool scan_grid(const Study *study, const Hazards *hazards, double from, double *setting) {
    double size = space_size(&study->spec->space);
    for (int i = 0; i < fmin(size, MAX_SCANNED); i++) {
        grid_setting(&study->spec->space, fmod(from + i, size), setting);
        if (draw_is_fresh(study, hazards, setting))
            return true;
    }
    return false;
}

static bool draw_from_grid(Study *study, const Hazards *hazards, double *setting) {
    for (; study->grid_cursor < space_size(&study->spec->space); study->grid_cursor++) {
        grid_setting(&study->spec->space, study->grid_cursor, setting);
        if (!history_has_tried(study, setting))
            break;
    }
    return scan_grid(study, hazards, study->grid_cursor, setting);
}

static bool draw_at_random(const Study *study, const Hazards *hazards, double *setting) {
    const Space *space = &study->spec->space;
    Random random = random_stream(study->spec->seed, study_originals(study));
    for (int try = 0; try < RANDOM_TRIES; try++) {
        bool evenly = try == 0 && study->spec->sampler != SAMPLER_RANDOM;
        for (int i = 0; i < space->count; i++)
            setting[i] =
                evenly ? NAN : parameter_value(&space->parameters[i], random_uniform(&random));
        fill_evenly(study, study_originals(study), setting);
        if (draw_is_fresh(study, hazards, setting))
            return true;
    }
    double size = space_size(space);
    return isfinite(size) &&
           scan_grid(study, hazards, floor(random_uniform(&random) * size), setting);
}

/* One bad `choice` value may be behind every failure so far. */
static bool use_untried_choices(const Study *study, double *setting) {
    bool any = false;
    for (int i = 0; i < study->spec->space.count; i++) {
        int levels = study->choices[i] ? (int)study->spec->space.parameters[i].levels : 0;
        for (int step = 0; step < levels; step++) {
            int level = ((int)setting[i] + step) % levels;
            if (!study->choices[i][level]) {
                setting[i] = level;
                any = true;
                break;
            }
        }
    }
    return any;
}

static bool has_any_result(const Study *study) {
    int best = 0;
    return history_leaders(study, 1, &best) > 0;
}

static bool draw_fresh(Study *study, const Hazards *hazards, double *setting) {
    return study->spec->sampler == SAMPLER_GRID ? draw_from_grid(study, hazards, setting)
                                                : draw_at_random(study, hazards, setting);
}

Draw draw_setting(Study *study, const Hazards *hazards, double *setting) {
    if (draw_given(study, setting))
        return DRAW_FIRM;
    bool only_failures = study->counts[TRIAL_FAILED] > 0 && !has_any_result(study);
    /* Until something has run, a failure says too little to give up on the whole space. */
    if (!draw_fresh(study, hazards, setting) &&
        !(only_failures && draw_fresh(study, NULL, setting)))
        return DRAW_NOTHING;
    double drawn[SPACE_MAX_PARAMETERS];
    memcpy(drawn, setting, sizeof drawn);
    if (only_failures && use_untried_choices(study, drawn) &&
        (!hazards_rule_out(hazards, drawn) || hazards_rule_out(hazards, setting)))
        memcpy(setting, drawn, sizeof drawn);
    SamplerKind sampler = study->spec->sampler;
    return only_failures || sampler == SAMPLER_RANDOM || sampler == SAMPLER_GRID ? DRAW_FIRM
                                                                                 : DRAW_DEFAULT;
}

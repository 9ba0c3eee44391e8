#include "search/plan.h"

#include <string.h>

#include "search/budget.h"
#include "search/confirm.h"
#include "search/draw.h"
#include "search/propose.h"
#include "search/stopping.h"

struct Planning {
    Evidence *evidence; /* NULL where no model is needed */
    SamplerKind sampler;
    Proposals proposals;
    bool wanted_setting;
};

/* What a decision reads, and the setting that it would start without a model. */
typedef struct {
    Window window;
    Hazards hazards;
    Draw draw;
    double setting[SPACE_MAX_PARAMETERS];
} Decision;

/* A leader is never stopped for good, nor paused once no new trial could pass it. */
static bool must_finish(const Window *window, int number) {
    const Trial *trial = study_trial(window->study, number);
    bool is_final = !trial->resumable || !stopping_pauses(window->spec);
    return budget_is_leader(window->study, number) &&
           (is_final || !budget_allows_new(window, NULL, 0));
}

static Verdict cut_short(const Study *study, const Trial *trial) {
    if (!trial->resumable || !stopping_pauses(study->spec) || budget_is_closed(study))
        return VERDICT_STOP;
    double unsaved_s = (trial_epoch(trial) - trial->checkpoint_epoch) * study->epoch_s;
    return study->epoch_s > 0 && study->save_s > unsaved_s ? VERDICT_SHELVE : VERDICT_PAUSE;
}

Verdict plan_verdict(Study *study, int number) {
    const Trial *trial = study_trial(study, number);
    if (!stopping_is_on(study->spec) || trial->repeats || trial->points == 0 ||
        trial_epoch(trial) <= trial->farthest_epoch * (1 + 1e-6))
        return VERDICT_CONTINUE;
    Window window;
    window_open(&window, study);
    if (window_remaining(&window, number) == 0 || must_finish(&window, number))
        return VERDICT_CONTINUE;
    bool goes_on = !budget_is_closed(study) && stopping_lets_go_on(&window, number);
    return goes_on ? VERDICT_CONTINUE : cut_short(study, trial);
}

static int paused_leader(const Study *study) {
    int leaders[BUDGET_MAX_LEADERS], count = budget_leaders(study, leaders);
    for (int i = 0; i < count; i++)
        if (study_trial(study, leaders[i])->state == TRIAL_PAUSED)
            return leaders[i];
    return 0;
}

static bool original_is_live(const Study *study) {
    for (int i = 0; i < history_size(study, LIST_LIVE); i++)
        if (!study_trial(study, history_at(study, LIST_LIVE, i))->repeats)
            return true;
    return false;
}

/* No new setting can start: finish the leaders, then confirm them. */
static void plan_ending(const Study *study, Plan *plan) {
    if ((plan->trial = paused_leader(study))) {
        plan->kind = PLAN_RESUME;
    } else if (!original_is_live(study) && (plan->repeats = confirm_next(study))) {
        plan->kind = PLAN_START;
        plan->params = study_params(study, plan->repeats);
    } else {
        plan->kind = history_size(study, LIST_LIVE) > 0 ? PLAN_WAIT : PLAN_DONE;
    }
}

/* Leaves a plan to start a new setting without its `params`. */
static Plan decide(Study *study, Decision *decision) {
    window_open(&decision->window, study);
    decision->draw = DRAW_NOTHING;
    Plan plan = {.kind = PLAN_RESUME, .trial = stopping_pick(&decision->window)};
    if (plan.trial)
        return plan;
    if (budget_allows_new(&decision->window, plan.reason, sizeof plan.reason)) {
        hazards_find(&decision->hazards, &decision->window);
        decision->draw = draw_setting(study, &decision->hazards, decision->setting);
        if (decision->draw != DRAW_NOTHING)
            return (Plan){.kind = PLAN_START};
        g_strlcpy(plan.reason, "the settings that are left would run out of memory or diverge",
                  sizeof plan.reason);
    }
    plan_ending(study, &plan);
    return plan;
}

Planning *planning_begin(Study *study) {
    Planning *planning = g_new0(Planning, 1);
    planning->sampler = study->spec->sampler;
    if (planning->sampler == SAMPLER_RANDOM || planning->sampler == SAMPLER_GRID)
        return planning;
    Decision decision = {0};
    cJSON_Delete(decide(study, &decision).params);
    planning->wanted_setting = decision.draw == DRAW_DEFAULT;
    planning->evidence = planning->wanted_setting ? evidence_gather(&decision.window) : NULL;
    return planning;
}

bool planning_is_slow(const Planning *planning) {
    return planning->evidence != NULL;
}

void planning_fit(Planning *planning) {
    if (planning->evidence)
        propose(planning->sampler, planning->evidence, &planning->proposals);
}

void planning_free(Planning *planning) {
    if (planning)
        evidence_free(planning->evidence);
    g_free(planning);
}

static void take_proposal(const Study *study, const Proposals *proposals, Decision *decision) {
    const Space *space = &study->spec->space;
    double setting[SPACE_MAX_PARAMETERS] = {0};
    for (int i = 0; i < proposals->count; i++) {
        for (int d = 0; d < space->count; d++)
            setting[d] = parameter_value(&space->parameters[d], proposals->points[i][d]);
        if (draw_is_fresh(study, &decision->hazards, setting)) {
            memcpy(decision->setting, setting, sizeof setting);
            return;
        }
    }
}

Plan planning_finish(Study *study, Planning *planning) {
    Decision decision = {0};
    Plan plan = decide(study, &decision);
    if (decision.draw == DRAW_DEFAULT)
        take_proposal(study, &planning->proposals, &decision);
    if (decision.draw == DRAW_DEFAULT && !planning->wanted_setting)
        plan.kind = PLAN_AGAIN;
    else if (decision.draw != DRAW_NOTHING)
        plan.params = space_params(&study->spec->space, decision.setting);
    planning_free(planning);
    return plan;
}

Plan plan_next(Study *study) {
    Planning *planning = planning_begin(study);
    planning_fit(planning);
    return planning_finish(study, planning);
}

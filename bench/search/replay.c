#include "bench/search/replay.h"

#include <math.h>

#include "search/standings.h"

typedef struct {
    int trial; /* 0 for a free slot */
    Json *params;
} Slot;

static void release(Replay *replay, Slot *slot, TrialState state, FailureKind failure) {
    Study *study = replay->study;
    if (state == TRIAL_PAUSED)
        study_set_checkpoint(study, slot->trial, trial_epoch(study_trial(study, slot->trial)));
    replay->pauses += state == TRIAL_PAUSED;
    study_set_state(study, slot->trial, state, failure);
    for (int spare; (spare = standings_spare_checkpoint(study));)
        study_set_checkpoint(study, spare, 0);
    cJSON_Delete(slot->params);
    *slot = (Slot){0};
}

/* False once the search is over. */
static bool fill(Replay *replay, Slot *slot) {
    Study *study = replay->study;
    Plan plan = plan_next(study);
    g_strlcpy(replay->reason, plan.reason, sizeof replay->reason);
    if (plan.kind == PLAN_START) {
        *slot = (Slot){study_add(study, plan.params, plan.repeats), plan.params};
    } else if (plan.kind == PLAN_RESUME) {
        *slot = (Slot){plan.trial, study_params(study, plan.trial)};
        study_truncate(study, plan.trial, study_trial(study, plan.trial)->checkpoint_epoch);
    }
    if (slot->trial)
        study_set_state(study, slot->trial, TRIAL_RUNNING, FAILURE_NONE);
    return plan.kind != PLAN_DONE;
}

static void obey(Replay *replay, Slot *slot, bool is_last_epoch) {
    Verdict verdict = plan_verdict(replay->study, slot->trial);
    if (verdict != VERDICT_CONTINUE)
        release(replay, slot, verdict == VERDICT_STOP ? TRIAL_PRUNED : TRIAL_PAUSED, FAILURE_NONE);
    else if (is_last_epoch)
        release(replay, slot, TRIAL_COMPLETED, FAILURE_NONE);
}

static void train_epoch(Replay *replay, const Curves *curves, Slot *slot) {
    Study *study = replay->study;
    int epoch = (int)trial_epoch(study_trial(study, slot->trial)) + 1;
    int length = curves->length ? curves->length(curves->data, slot->params) : curves->epochs;
    FailureKind failure =
        curves->failure ? curves->failure(curves->data, slot->params) : FAILURE_NONE;
    double value =
        failure ? NAN
                : curves->value(curves->data, slot->params, study_seed(study, slot->trial), epoch);
    g_array_append_val(replay->seen, value);
    study_report(study, slot->trial, epoch, value);
    if (isnan(value))
        release(replay, slot, TRIAL_FAILED, failure ? failure : FAILURE_DIVERGED);
    else
        obey(replay, slot, epoch == length);
}

Replay replay_run(const Spec *spec, const Curves *curves, int slots) {
    Replay replay = {.study = study_new(spec), .seen = g_array_new(false, false, sizeof(double))};
    g_autofree Slot *running = g_new0(Slot, slots);
    for (int turn = 0; running[turn].trial || fill(&replay, &running[turn]);
         turn = (turn + 1) % slots) {
        for (int i = 0; replay.seen->len == 0 && i < slots; i++)
            if (!running[i].trial)
                fill(&replay, &running[i]);
        if (running[turn].trial)
            train_epoch(&replay, curves, &running[turn]);
        if (!running[turn].trial)
            fill(&replay, &running[turn]);
    }
    for (int number = 1; number <= study_count(replay.study); number++)
        if (study_trial(replay.study, number)->state == TRIAL_PAUSED)
            study_set_state(replay.study, number, TRIAL_PRUNED, FAILURE_NONE);
    return replay;
}

void replay_clear(Replay *replay) {
    g_clear_pointer(&replay->study, study_free);
    g_clear_pointer(&replay->seen, g_array_unref);
}

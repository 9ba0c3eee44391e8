#include "scheduler/core/standing.h"

#include <math.h>

#include "scheduler/core/diagnosis.h"
#include "search/confirm.h"
#include "search/insight.h"
#include "search/standings.h"

/* Room for a few large checkpoints. */
#define CROWDED_DISK_BYTES (INT64_C(4) << 30)

static double best_epoch(const Search *search, const Trial *trial) {
    if (search->spec->objective.over_last && trial->points > 0)
        return trial_epoch(trial);
    for (int i = 0; i < trial->points; i++)
        if (trial->curve[i].value == trial->objective)
            return trial->curve[i].epoch;
    return NAN;
}

void standing_update(Search *search, TrialRecord *record) {
    int number = (int)record->number;
    if (number == 0)
        return;
    FailureKind failure =
        record->state == TRIAL_FAILED ? failure_kind(record->failure) : FAILURE_NONE;
    if (record->state == TRIAL_COMPLETED)
        doubts_note_progress(search->doubts, INFINITY);
    /* The method did not pause a suspended trial, so it must not decide whether that goes on. */
    study_set_state(search->study, number, record->suspended ? TRIAL_QUEUED : record->state,
                    failure);
    study_set_length(search->study, number, record->length);
    if (!search_is_external(search))
        study_set_resumable(search->study, number, record->resumable);
    study_set_checkpoint(search->study, number, record->checkpoint_epoch);
    study_set_has_weights(search->study, number, record->has_weights);

    const Trial *trial = study_trial(search->study, number);
    bool ranked = trial_is_ranked(trial);
    record->objective = trial->objective;
    record->best_epoch = best_epoch(search, trial);
    record->tier = !ranked ? TIER_UNRANKED : record->repeats ? TIER_REPEAT : TIER_TRIED;
    record->score = ranked ? spec_loss(search->spec, trial->objective) : 0;
}

static void drop_checkpoint(Scheduler *scheduler, Search *search, int number) {
    Work *work = work_numbered(search, number);
    study_set_checkpoint(search->study, number, 0);
    delete_trial_folder(scheduler, search, number, "checkpoint");
    if (work) {
        work->record->checkpoint_epoch = 0;
        work_save(scheduler, search, work);
    }
}

void standing_drop_spare_files(Scheduler *scheduler, Search *search) {
    if (search_is_external(search))
        return;
    for (int number = 0; (number = standings_spare_weights(search->study));) {
        Work *work = work_numbered(search, number);
        if (work)
            work->record->has_weights = false;
        study_set_has_weights(search->study, number, false);
        writes_weights_gone(scheduler->update->writes, search->record->id, number);
        delete_trial_folder(scheduler, search, number, "model");
        if (search->spec->kind == SPEC_COMMAND)
            delete_trial_folder(scheduler, search, number, "output");
    }
    for (int number = 0; (number = standings_spare_checkpoint(search->study));)
        drop_checkpoint(scheduler, search, number);
}

void standing_make_room(Scheduler *scheduler, Search *search) {
    if (scheduler->free_bytes >= CROWDED_DISK_BYTES || search_is_external(search))
        return;
    int number = standings_worst_checkpoint(search->study);
    if (number)
        drop_checkpoint(scheduler, search, number);
}

void standing_rank_confirmed(Scheduler *scheduler, Search *search) {
    g_autoptr(Json) confirmation = confirm_json(search->study);
    JSON_EACH (leader, json_get(confirmation, "trials")) {
        int64_t number = json_int(leader, "number", 0);
        double mean = confirm_mean(search->study, (int)number);
        if (!isnan(mean))
            writes_confirmed(scheduler->update->writes, search->record->id, number,
                             spec_loss(search->spec, mean));
    }
}

Json *standing_insights(Search *search) {
    Json *insights = json_object();
    g_autoptr(Json) importance = insight_importance(search->study);
    json_add(insights, "findings", insight_warnings(search->study));
    json_add(insights, "importance", json_first(importance) ? g_steal_pointer(&importance) : NULL);
    json_add(insights, "confirmation", confirm_json(search->study));
    json_set_number(insights, "epochs_trained", insight_epochs_trained(search->study));
    json_set_number(insights, "epochs_saved", insight_epochs_saved(search->study));
    return insights;
}

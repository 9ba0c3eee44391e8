#include "scheduler/core/doubts.h"

#include <math.h>

#include "scheduler/core/diagnosis.h"

enum { ALIKE_TO_HALT = 3, FAILURES_TO_HALT = 10 };

/* Trials that failed alike. */
typedef struct {
    int count;
    double shared[]; /* each choice's value while all of them had the same; then NAN */
} Group;

struct Doubts {
    const Space *space;
    GHashTable *groups; /* by signature */
    int failures;
    int most_alike;  /* among groups that no single choice value explains */
    double farthest; /* failures short of this epoch say nothing against the script */
};

Doubts *doubts_new(const Space *space) {
    Doubts *doubts = g_new0(Doubts, 1);
    doubts->space = space;
    doubts->farthest = -INFINITY;
    doubts->groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return doubts;
}

void doubts_free(Doubts *doubts) {
    g_hash_table_unref(doubts->groups);
    g_free(doubts);
}

static void forget_groups(Doubts *doubts) {
    g_hash_table_remove_all(doubts->groups);
    doubts->most_alike = 0;
}

void doubts_note_progress(Doubts *doubts, double epoch) {
    if (epoch > doubts->farthest)
        forget_groups(doubts);
    doubts->farthest = fmax(doubts->farthest, epoch);
}

void doubts_forgive(Doubts *doubts) {
    forget_groups(doubts);
    doubts->failures = 0;
}

/* Returns whether one value of some choice could still be the whole cause. */
static bool join(Group *group, const Space *space, const Json *params) {
    double setting[SPACE_MAX_PARAMETERS];
    space_setting(space, params, setting);
    bool explained = false;
    for (int i = 0; i < space->count; i++) {
        const Parameter *parameter = &space->parameters[i];
        if (parameter->kind != PARAMETER_CHOICE || parameter->levels < 2)
            continue;
        group->shared[i] = group->count == 0 || group->shared[i] == setting[i] ? setting[i] : NAN;
        explained |= !isnan(group->shared[i]);
    }
    group->count++;
    return explained;
}

void doubts_note_failure(Doubts *doubts, const TrialRecord *trial) {
    doubts->failures++;
    double reached = isnan(trial->objective) ? -INFINITY : trial->verdict_epoch;
    if (reached < doubts->farthest || failure_blames_setting(failure_kind(trial->failure)))
        return;
    Group *group = g_hash_table_lookup(doubts->groups, trial->signature);
    if (!group) {
        group = g_malloc0(sizeof(Group) + (size_t)doubts->space->count * sizeof(double));
        g_hash_table_insert(doubts->groups, g_strdup(trial->signature), group);
    }
    if (!join(group, doubts->space, trial->params))
        doubts->most_alike = MAX(doubts->most_alike, group->count);
}

const char *doubts_halt(const Doubts *doubts, int running, bool has_result) {
    /* After two, a trial that is already running can be the third. */
    int alike = doubts->most_alike + (doubts->most_alike > 1 && running > 0);
    if (alike >= ALIKE_TO_HALT)
        return isinf(doubts->farthest)
                   ? "three trials failed in the same way, and none reported the objective"
                   : "three trials failed in the same way, and none got further";
    if (!has_result && doubts->failures >= FAILURES_TO_HALT)
        return "ten trials failed, and none succeeded";
    return NULL;
}

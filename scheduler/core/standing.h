/* Where trials stand: their place in the ranking, and whose files are still worth keeping. */
#pragma once

#include "scheduler/core/state.h"

/* Tells the study what the record says, and gives the record its objective and its place. */
void standing_update(Search *search, TrialRecord *record);
/* Deletes the weights and checkpoints that can no longer win or resume. */
void standing_drop_spare_files(Scheduler *scheduler, Search *search);
/* Deletes one checkpoint, the least promising, where the disk is filling up. */
void standing_make_room(Scheduler *scheduler, Search *search);
/* Ranks the leaders by their repeats' mean, once `confirm` has ended. */
void standing_rank_confirmed(Scheduler *scheduler, Search *search);
/* The members of the API's search object that come from the whole history. */
Json *standing_insights(Search *search);

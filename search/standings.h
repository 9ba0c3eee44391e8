/* Who leads a search, and whose files are still worth their space. */
#pragma once

#include "search/study.h"

/* The best trial with a finite objective that isn't failed, cancelled or a repeat, or 0; the
 * earlier one wins a tie. Once `confirm` has run, the leader with the best mean. */
int standings_winner(Study *study);
/* A ranked trial's place, from 1, in logarithmic time; 0 for any other, and once `confirm` has
 * begun. */
int standings_rank(const Study *study, int number);
/* Whether the trial could still win with this value, against completed and pruned trials alone.
 * Under `confirm`, whether it could be among the leaders. Never for a repeat. */
bool standings_can_win(Study *study, int number, double value);

/* Each gives one trial whose files can go, or 0. Delete them, record that with
 * study_set_has_weights or study_set_checkpoint, and ask again. Neither names a trial that is
 * queued or running. */
int standings_spare_weights(Study *study);
int standings_spare_checkpoint(Study *study);
/* For a disk that is filling up: the paused trial with a checkpoint that is the least likely to
 * go on, or 0. */
int standings_worst_checkpoint(Study *study);

/* Trial 0 of a `finetune` search: preparing its data and model, and scoring its winner. */
#pragma once

#include "scheduler/core/state.h"

/* finetune.json. */
Json *own_work_request(const Search *search);
void own_work_prepare(Scheduler *scheduler, Search *search);
void own_work_score(Scheduler *scheduler, Search *search, int winner);

/* The data is accepted, and the rest may take long, so the submitter needn't wait. */
void own_work_downloading(Scheduler *scheduler, Search *search);
/* `failure` may be NULL. The work is freed. */
void own_work_ended(Scheduler *scheduler, Search *search, Work *work, const Json *failure);
void own_work_called_off(Scheduler *scheduler, Search *search);

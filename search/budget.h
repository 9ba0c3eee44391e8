/* What a search may still spend, and which trials it must finish whatever that costs. */
#pragma once

#include "search/window.h"

enum { BUDGET_MAX_LEADERS = 20 };

/* The target is reached or the time is up: only the leaders go on. */
bool budget_is_closed(const Study *study);
/* The trials that are trained to the end if they still lead when nothing else is left to do. */
int budget_leaders(const Study *study, int leaders[BUDGET_MAX_LEADERS]);
bool budget_is_leader(const Study *study, int number);
/* Epochs of `total_epochs` that neither live trials nor paused leaders need; INFINITY without it.
 */
double budget_free_epochs(const Window *window);
/* Whether a new trial may start. If not, `reason`, which may be NULL, says why. */
bool budget_allows_new(const Window *window, char *reason, size_t size);
/* Epochs or time are a budget, so that training one trial takes from another. */
bool budget_counts_epochs(const Spec *spec);

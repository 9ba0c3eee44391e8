/* `confirm`: the leaders trained again on fresh seeds. standings.h gives the results. */
#pragma once

#include "search/history.h"

/* The leader that should be repeated next, or 0. Ask only once the search itself has ended. */
int confirm_next(const Study *study);
/* The leader with the best mean, once every repeat has ended; else 0. */
int confirm_winner(const Study *study);

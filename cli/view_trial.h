/* Draws one trial. */
#pragma once

#include "cli/screen.h"
#include "common/json.h"

void view_trial(Screen *screen, const Json *search, const Json *trial);
/* The score, the exact parameters and the model's folder. */
void view_winner(Screen *screen, const Json *search, const Json *trial);
/* The cause and the advice, indented; for a trial's failure or a group of them. */
void view_failure(Screen *screen, const Json *failure, bool traceback);

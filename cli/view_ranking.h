/* Draws tables of trials. Each starts with an empty line, and draws nothing without a row. */
#pragma once

#include "cli/screen.h"
#include "common/json.h"

/* `page` is {"trials": […], "total": N}. */
void view_ranking(Screen *screen, const Json *search, const Json *page);
void view_running(Screen *screen, const Json *page);
void view_confirmation(Screen *screen, const Json *confirmation);

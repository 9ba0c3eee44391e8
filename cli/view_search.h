/* Draws one search. */
#pragma once

#include "cli/api.h"
#include "cli/screen.h"

/* The lines about the data and the model, and the warnings so far. */
void view_summary(Screen *screen, const Json *search);
/* The progress on one line, for a log. */
void view_progress_line(Screen *screen, const Json *search);

/* What a live view shows, made to fit the terminal's height; a `top` above 0 caps its trials. */
bool view_live(Screen *screen, Api *api, const Json *search, int64_t top, Error *error);
/* All that is known, with the best `top` trials. */
bool view_report(Screen *screen, Api *api, const Json *search, int64_t top, bool tracebacks,
                 Error *error);

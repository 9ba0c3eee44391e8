/* The daemon's page with its files and one search's data inside it, as one file. */
#pragma once

#include "cli/api.h"

/* `trials` is from trial_list_fetch. */
bool export_html(GString *out, Api *api, const Json *search, const GArray *trials, Error *error);

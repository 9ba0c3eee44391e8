/* Every trial of a search, best first. They are kept as text, which takes a tenth of the memory. */
#pragma once

#include "cli/api.h"

typedef struct {
    int64_t rank; /* unranked trials come last */
    int64_t number;
    char *json;
} ListedTrial;

/* An array of ListedTrial. */
GArray *trial_list_fetch(Api *api, const Json *search, Error *error);
Json *trial_list_parse(const GArray *trials, guint index);
/* As a JSON array, one trial a line. */
void trial_list_append(GString *out, const GArray *trials);

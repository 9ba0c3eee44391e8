#include "cli/trial_list.h"

#include "cli/lookup.h"

enum { FIRST_PAGE_TRIALS = 1000, LARGEST_PAGE_TRIALS = 10000 };

static void clear_trial(void *trial) {
    g_free(((ListedTrial *)trial)->json);
}

static int by_rank(const void *left, const void *right) {
    const ListedTrial *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

/* Pages go by number, since ranks move while a search runs. They grow with the search, since each
 * costs the daemon a pass over its ranks. */
GArray *trial_list_fetch(Api *api, const Json *search, Error *error) {
    g_autofree char *path = search_path(search, "/trials");
    g_autoptr(GArray) trials = g_array_new(FALSE, FALSE, sizeof(ListedTrial));
    g_array_set_clear_func(trials, clear_trial);
    for (guint offset = 0, limit = 0; offset == trials->len; offset += limit) {
        limit = CLAMP(offset, FIRST_PAGE_TRIALS, LARGEST_PAGE_TRIALS);
        g_autoptr(Json) page =
            api_get(api, error, "%s?order=number&limit=%u&offset=%u", path, limit, offset);
        if (!page)
            return NULL;
        JSON_EACH (trial, json_get(page, "trials")) {
            ListedTrial listed = {json_int(trial, "rank", G_MAXINT64), json_int(trial, "number", 0),
                                  json_print(trial)};
            g_array_append_val(trials, listed);
        }
    }
    g_array_sort(trials, by_rank);
    return g_steal_pointer(&trials);
}

Json *trial_list_parse(const GArray *trials, guint index) {
    return json_parse(g_array_index(trials, ListedTrial, index).json, -1, &(Error){0});
}

void trial_list_append(GString *out, const GArray *trials) {
    g_string_append_c(out, '[');
    for (guint i = 0; i < trials->len; i++) {
        g_string_append(out, i ? ",\n" : "\n");
        g_string_append(out, g_array_index(trials, ListedTrial, i).json);
    }
    g_string_append(out, "\n]\n");
}

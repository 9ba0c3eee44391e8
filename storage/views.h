/* What is stored, as the API shows it. */
#pragma once

#include "storage/store.h"

typedef struct {
    Store *store;
    const char *home;
    /* Adds what only the scheduler's memory holds to each trial that is running. */
    void (*add_live)(void *context, const char *search, Json *trial);
    /* 0 where it doesn't know. Counting in the database takes as long as the rank is large. */
    int64_t (*known_rank)(void *context, const char *search, int64_t number);
    void *context;
} Viewer;

typedef struct {
    int64_t limit, offset;
    bool by_number;
    const char *state; /* NULL for all */
    bool brief;
} TrialPage;

Json *view_search(const Viewer *viewer, const SearchRecord *search, Error *error);
Json *view_trial(const Viewer *viewer, const SearchRecord *search, int64_t number, Error *error);
/* Appends {"trials": […], "total": N} a trial at a time, so memory stays near the text's size. */
bool view_trials(const Viewer *viewer, const SearchRecord *search, const TrialPage *page,
                 GString *out, Error *error);

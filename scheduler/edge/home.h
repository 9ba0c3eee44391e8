/* The home folder, which one daemon holds at a time. */
#pragma once

#include "common/error.h"

typedef struct {
    char *path;
    char *secret; /* the owner's token */
    int lock;
} Home;

/* Makes it the owner's alone, and locks it. ERROR_CONFLICT where another daemon has. */
bool home_open(Home *home, Error *error);
bool home_publish_url(const Home *home, const char *url, Error *error);
/* Tells the commands that follow this daemon not to start another. */
void home_note_stop(const Home *home);
void home_close(Home *home);
/* Whether someone has deleted it from under the daemon. */
bool home_is_gone(const Home *home);
gint64 home_free_bytes(const Home *home);

/* The file in which an attempt's calls outlive its runner: one JSON object a line. It is written
 * before each call and synced only when a runner leaves calls behind, since a crash of the whole
 * machine loses the attempt anyway. */
#pragma once

#include "trial-runner/job.h"

typedef struct {
    char *path;
    int fd;
    size_t size_bytes; /* of what was appended, whether or not the disk had room for it */
    bool torn;         /* a write failed, so later entries are left out too */
} Spool;

Spool spool_open(const Job *job);
/* Makes the file, which then shows for good that the attempt has begun. False where it had. */
bool spool_claim(Spool *spool);
void spool_close(Spool *spool);

void spool_append(Spool *spool, const Json *entry);
/* An array of the entries, without one that a crash cut short. */
Json *spool_read(const Spool *spool);
/* Makes `entries` the durable content. */
bool spool_replace(Spool *spool, const GQueue *entries, Error *error);
/* For when every entry has been delivered. */
void spool_empty(Spool *spool);

/* The way to whichever daemon now holds the job's home. */
#pragma once

#include "common/http_client.h"
#include "trial-runner/job.h"
#include "trial-runner/receiver.h"

/* Start one with `job` set and the rest zero. */
typedef struct {
    const Job *job;
    char *url;
    HttpClient *client;
} DaemonLink;

Receiver daemon_link_receiver(DaemonLink *link);
void daemon_link_close(DaemonLink *link);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DaemonLink, daemon_link_close)

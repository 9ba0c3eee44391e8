/* The daemon: joins the core to the clock, the disk, the network and other processes. */
#pragma once

#include "common/error.h"

typedef struct {
    char *listen, *advertise, *gpus, *certificate, *key; /* each may be NULL */
    int slots;
    gboolean on_demand; /* exits after a long idle time */
} DaemonOptions;

/* Returns once it is told to stop. ERROR_CONFLICT where the home has a daemon already. */
bool daemon_run(const DaemonOptions *options, Error *error);

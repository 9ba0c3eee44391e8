/* The SQLite database of one home. One thread uses it. */
#pragma once

#include "storage/records.h"

typedef struct Store Store;

/* Creates or migrates it. */
Store *store_open(const char *path, Error *error);
void store_close(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

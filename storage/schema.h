#pragma once

#include "storage/store.h"

/* Brings the database up to this version's schema. One from a newer version is refused untouched.
 */
bool schema_migrate(Store *store, Error *error);

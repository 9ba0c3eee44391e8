/* The way to the daemon: the one that FTHPO_URL names, or else this home's, which the first call
 * starts if there is none. Paths are below /api/v1. */
#pragma once

#include "common/json.h"

typedef struct Api Api;

Api *api_new(void);
void api_free(Api *api);

bool api_is_remote(const Api *api);
/* From now on, reads wait out a daemon's restart, and replace one that died. */
void api_be_patient(Api *api);
/* From now on, no daemon is started. */
void api_never_start(Api *api);

Json *api_get(Api *api, Error *error, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Never repeated, since the daemon may have acted. `body` may be NULL. */
Json *api_change(Api *api, const char *method, const char *path, const Json *body, Error *error);
/* Any bytes that the daemon serves; here `path` is the whole path. */
GString *api_fetch(Api *api, const char *path, Error *error);

/* Only after a call that succeeded. The caller frees it. */
char *api_page_url(const Api *api);

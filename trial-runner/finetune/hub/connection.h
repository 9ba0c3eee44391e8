/* HTTP to the Hub. Redirects are followed here, so that the token goes only to the endpoint's own
 * scheme, host and port. */
#pragma once

#include "trial-runner/finetune/hub/environment.h"
#include "trial-runner/finetune/hub/hub.h"

enum { HUB_HEADER_SIZE = 129 };

typedef struct {
    long status;
    /* Empty where the Hub didn't say. */
    char commit[HUB_HEADER_SIZE], etag[HUB_HEADER_SIZE], error_code[HUB_HEADER_SIZE];
    int64_t size_bytes; /* 0 where it didn't say */
} HubReply;

typedef struct HubConnection HubConnection;

/* Both arguments must outlive it. Nothing is sent yet. */
HubConnection *hub_connection_new(const HubEnvironment *environment, const HubRequest *request);
void hub_connection_free(HubConnection *connection);

/* Both return false where no whole reply came, or the reply says to try later. `path` follows the
 * endpoint, and ends in the file's name. */
bool hub_head(HubConnection *connection, const char *path, HubReply *reply, Error *error);
/* Asks for what follows the bytes that `fd` holds, and appends it. Where the server sends the whole
 * file instead, that replaces them. */
bool hub_get(HubConnection *connection, const char *path, int fd, HubReply *reply, Error *error);

/* Tells the request's callback, at most a few times a second. */
void hub_report(HubConnection *connection, const char *path, int64_t done_bytes,
                int64_t total_bytes);
/* The one wording of a Hub that can't be used now. Returns false. */
bool hub_unreachable(const HubConnection *connection, const char *cause, Error *error);

/* A stand-in for the Hub on loopback. It has one repository, owner/model, which was once called
 * old-name. It lives until the test ends. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define MOCK_COMMIT "0123456789abcdef0123456789abcdef01234567"

typedef struct MockHub {
    /* Set these between requests. The faults apply to weights alone. */
    const struct MockHub *file_server; /* where weights are redirected to */
    int refusal;                       /* the status of every reply */
    const char *error_code;
    const char *etag;    /* in place of the true one */
    size_t cut_at_bytes; /* a reply ends here in the file */
    size_t reply_bytes;  /* or after this many bytes */
    int corrupt_replies;
    bool ignores_ranges;

    const char *url;
    GHashTable *files;
    GString *log;
    GMutex mutex;
    GThread *thread;
    int listener;
} MockHub;

MockHub *mock_hub_start(void);
/* NULL removes the file. */
void mock_hub_put(MockHub *hub, const char *file, const char *content);
/* A line for each request since the last call: METHOD PATH [token=T] [from=N]. */
const char *mock_hub_requests(MockHub *hub);
/* The file's name under blobs/. */
const char *mock_hub_etag(const MockHub *hub, const char *file);

/* What `prepare` tells the user about their data. A line that variants repeat is kept once. */
#pragma once

#include "common/json.h"

typedef struct {
    Json *summary;  /* strings */
    Json *warnings; /* {"kind", "message"} */
} Findings;

Findings findings_new(void);
void findings_clear(Findings *findings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Findings, findings_clear)

void findings_say(Findings *findings, const char *format, ...) G_GNUC_PRINTF(2, 3);
void findings_warn(Findings *findings, const char *kind, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

static inline const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

#include "web/tokens.h"

#include <glib.h>
#include <gnutls/gnutls.h>
#include <inttypes.h>
#include <string.h>

#define ATTEMPT_FORMAT "%" PRId64 ".%" PRId64 ".%" PRId64

enum { MARK_LENGTH = 32 };

static char *signed_digest(const char *secret, const char *purpose, AttemptId id) {
    g_autofree char *text =
        g_strdup_printf("%s " ATTEMPT_FORMAT, purpose, id.search, id.trial, id.attempt);
    return g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)secret, strlen(secret),
                                     text, -1);
}

char *attempt_token(const char *secret, AttemptId attempt) {
    g_autofree char *digest = signed_digest(secret, "token", attempt);
    return g_strdup_printf(ATTEMPT_FORMAT ".%s", attempt.search, attempt.trial, attempt.attempt,
                           digest);
}

char *attempt_mark(const char *secret, AttemptId attempt) {
    char *digest = signed_digest(secret, "mark", attempt);
    digest[MARK_LENGTH] = '\0';
    return digest;
}

static bool same_secret(const char *given, const char *expected) {
    return strlen(given) == strlen(expected) && gnutls_memcmp(given, expected, strlen(given)) == 0;
}

Bearer bearer_of(const char *secret, const char *login, const char *header, AttemptId *attempt) {
    static const char scheme[] = "Bearer ";
    if (!header || g_ascii_strncasecmp(header, scheme, strlen(scheme)) != 0)
        return BEARER_NOBODY;
    const char *token = header + strlen(scheme);
    if (same_secret(token, secret) || same_secret(token, login))
        return BEARER_OWNER;
    g_auto(GStrv) parts = g_strsplit(token, ".", 4);
    if (g_strv_length(parts) != 4)
        return BEARER_NOBODY;
    *attempt = (AttemptId){g_ascii_strtoll(parts[0], NULL, 10), g_ascii_strtoll(parts[1], NULL, 10),
                           g_ascii_strtoll(parts[2], NULL, 10)};
    g_autofree char *expected = attempt_token(secret, *attempt);
    return same_secret(token, expected) ? BEARER_RUNNER : BEARER_NOBODY;
}

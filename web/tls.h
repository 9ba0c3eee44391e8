/* The certificate that the daemon shows off loopback. Clients trust it by its public key. */
#pragma once

#include "common/error.h"

typedef struct {
    char *certificate, *key; /* PEM */
    char *pin;               /* sha256//BASE64, as curl's --pinnedpubkey takes it */
} Identity;

bool identity_read(Identity *identity, const char *certificate_path, const char *key_path,
                   Error *error);
/* The home's own, `tls.pem`, made on first use; so the pin outlasts a restart. */
bool identity_of_home(Identity *identity, const char *home, Error *error);
void identity_clear(Identity *identity);

#include "web/tls.h"

#include <gnutls/abstract.h>
#include <gnutls/crypto.h>
#include <gnutls/x509.h>
#include <string.h>
#include <time.h>

#include "common/files.h"

enum { DAY_S = 86400, VALID_DAYS = 3650, SERIAL_SIZE = 16, DIGEST_SIZE = 32 };

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(gnutls_x509_crt_t, gnutls_x509_crt_deinit, NULL)
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(gnutls_x509_privkey_t, gnutls_x509_privkey_deinit, NULL)
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(gnutls_pubkey_t, gnutls_pubkey_deinit, NULL)

static void clear_datum(gnutls_datum_t *datum) {
    gnutls_free(datum->data);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gnutls_datum_t, clear_datum)

/* For chains of GnuTLS calls, which stop at the first negative result. */
static bool went_well(int result, Error *error) {
    return result >= 0 || error_set(error, ERROR_INPUT, "%s", gnutls_strerror(result));
}

static bool find_pin(Identity *identity, Error *error) {
    g_auto(gnutls_pubkey_t) key = NULL;
    g_auto(gnutls_datum_t) encoded = {0};
    gnutls_datum_t pem = {(unsigned char *)identity->certificate, strlen(identity->certificate)};
    unsigned char digest[DIGEST_SIZE];
    if (!went_well(gnutls_pubkey_init(&key), error) ||
        !went_well(gnutls_pubkey_import_x509_raw(key, &pem, GNUTLS_X509_FMT_PEM, 0), error) ||
        !went_well(gnutls_pubkey_export2(key, GNUTLS_X509_FMT_DER, &encoded), error) ||
        !went_well(gnutls_hash_fast(GNUTLS_DIG_SHA256, encoded.data, encoded.size, digest), error))
        return false;
    g_autofree char *text = g_base64_encode(digest, sizeof digest);
    identity->pin = g_strconcat("sha256//", text, NULL);
    return true;
}

bool identity_read(Identity *identity, const char *certificate_path, const char *key_path,
                   Error *error) {
    identity->certificate = file_read(certificate_path, NULL, error);
    identity->key = identity->certificate ? file_read(key_path, NULL, error) : NULL;
    return identity->key && (find_pin(identity, error) ||
                             error_prefix(error, "%s is not a PEM certificate", certificate_path));
}

static bool sign_own(gnutls_x509_crt_t certificate, gnutls_x509_privkey_t key, Error *error) {
    const char *host = g_get_host_name();
    unsigned char serial[SERIAL_SIZE] = {1};
    time_t now = time(NULL);
    return went_well(gnutls_rnd(GNUTLS_RND_NONCE, serial + 1, sizeof serial - 1), error) &&
           went_well(gnutls_x509_crt_set_version(certificate, 3), error) &&
           went_well(gnutls_x509_crt_set_serial(certificate, serial, sizeof serial), error) &&
           went_well(gnutls_x509_crt_set_dn(certificate, "CN=fthpo", NULL), error) &&
           went_well(gnutls_x509_crt_set_subject_alt_name(certificate, GNUTLS_SAN_DNSNAME, host,
                                                          strlen(host), GNUTLS_FSAN_SET),
                     error) &&
           went_well(gnutls_x509_crt_set_activation_time(certificate, now - DAY_S), error) &&
           went_well(
               gnutls_x509_crt_set_expiration_time(certificate, now + (time_t)VALID_DAYS * DAY_S),
               error) &&
           went_well(gnutls_x509_crt_set_key(certificate, key), error) &&
           went_well(gnutls_x509_crt_sign2(certificate, certificate, key, GNUTLS_DIG_SHA256, 0),
                     error);
}

static bool make_own(const char *path, Error *error) {
    g_auto(gnutls_x509_privkey_t) key = NULL;
    g_auto(gnutls_x509_crt_t) certificate = NULL;
    g_auto(gnutls_datum_t) key_pem = {0};
    g_auto(gnutls_datum_t) certificate_pem = {0};
    unsigned curve = GNUTLS_CURVE_TO_BITS(GNUTLS_ECC_CURVE_SECP256R1);
    if (!went_well(gnutls_x509_privkey_init(&key), error) ||
        !went_well(gnutls_x509_privkey_generate(key, GNUTLS_PK_ECDSA, curve, 0), error) ||
        !went_well(gnutls_x509_crt_init(&certificate), error) ||
        !sign_own(certificate, key, error) ||
        !went_well(gnutls_x509_privkey_export2(key, GNUTLS_X509_FMT_PEM, &key_pem), error) ||
        !went_well(gnutls_x509_crt_export2(certificate, GNUTLS_X509_FMT_PEM, &certificate_pem),
                   error))
        return error_prefix(error, "can't make a certificate; give one with --cert and --key");
    g_autofree char *both = g_strdup_printf("%.*s%.*s", (int)certificate_pem.size,
                                            certificate_pem.data, (int)key_pem.size, key_pem.data);
    return file_write(path, both, strlen(both), 0600, error);
}

bool identity_of_home(Identity *identity, const char *home, Error *error) {
    g_autofree char *path = g_build_filename(home, "tls.pem", NULL);
    return (g_file_test(path, G_FILE_TEST_EXISTS) || make_own(path, error)) &&
           identity_read(identity, path, path, error);
}

void identity_clear(Identity *identity) {
    g_free(identity->certificate);
    g_free(identity->key);
    g_free(identity->pin);
}

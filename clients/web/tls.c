#include "clients/web/tls.h"

#include <arpa/inet.h>
#include <errno.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>

#include "proto/lib/file.h"
#include "proto/lib/id.h"

/* Apple's systems refuse a certificate that is valid for over 825 days. */
enum { DAY_S = 24 * 60 * 60, VALID_DAYS = 800, RENEW_DAYS = 30 };

static void add_extension(X509 *certificate, int name, const char *text)
{
	X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, NULL, name, text);

	if (extension)
		X509_add_ext(certificate, extension, -1);
	X509_EXTENSION_free(extension);
}

static void add_alt_names(X509 *certificate, const struct strv *origins)
{
	AUTO(buf_free) struct buf names = { 0 };
	struct in_addr address;

	for (size_t i = 0; i < origins->count; i++) {
		const char *host = strstr(origins->items[i], "//") + 2;
		bool is_v6 = *host == '[';
		AUTO(freep)
		char *name = xstrndup(host + is_v6, strcspn(host + is_v6, is_v6 ? "]" : ":"));

		buf_printf(&names, "%s%s:%s", i ? "," : "",
		           is_v6 || inet_pton(AF_INET, name, &address) == 1 ? "IP" : "DNS", name);
	}
	add_extension(certificate, NID_subject_alt_name, buf_str(&names));
}

static int write_self_signed(const struct strv *origins, const char *path, struct error *err)
{
	EVP_PKEY *key = EVP_EC_gen("P-256");
	X509 *certificate = X509_new();
	BIO *pem = BIO_new(BIO_s_mem());
	char *text;

	if (!key || !certificate || !pem)
		abort();
	X509_NAME *name = X509_get_subject_name(certificate);
	X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const uint8_t *)"kolu", -1, -1, 0);
	X509_set_issuer_name(certificate, name);
	X509_set_version(certificate, X509_VERSION_3);
	ASN1_INTEGER_set_int64(X509_get_serialNumber(certificate), id_new_token());
	X509_gmtime_adj(X509_getm_notBefore(certificate), -DAY_S);
	X509_gmtime_adj(X509_getm_notAfter(certificate), (long)VALID_DAYS * DAY_S);
	X509_set_pubkey(certificate, key);
	add_alt_names(certificate, origins);
	add_extension(certificate, NID_ext_key_usage, "serverAuth");
	X509_sign(certificate, key, EVP_sha256());
	PEM_write_bio_X509(pem, certificate);
	PEM_write_bio_PrivateKey(pem, key, NULL, NULL, 0, NULL, NULL);

	size_t len = (size_t)BIO_get_mem_data(pem, &text);
	int rc = file_replace(path, (struct bytes){ (uint8_t *)text, len });
	BIO_free(pem);
	X509_free(certificate);
	EVP_PKEY_free(key);
	return (errno = -rc) ? FAIL_SYSTEM(err, "cannot write %s", path) : 0;
}

static int fail_to_load(const char *what, const char *path, struct error *err)
{
	unsigned long cause = ERR_get_error();
	const char *why = ERR_SYSTEM_ERROR(cause) ? strerror(ERR_GET_REASON(cause))
	                                          : ERR_reason_error_string(cause);

	ERR_clear_error();
	return FAIL(err, ERR_TLS, "cannot use %.800s as %s, in PEM: %s", path, what,
	            why ? why : "it is another");
}

static int load_certificate(SSL_CTX *tls, const char *certificate, const char *key,
                            struct error *err)
{
	if (SSL_CTX_use_certificate_chain_file(tls, certificate) != 1)
		return fail_to_load("a certificate", certificate, err);
	if (SSL_CTX_use_PrivateKey_file(tls, key, SSL_FILETYPE_PEM) != 1 ||
	    SSL_CTX_check_private_key(tls) != 1)
		return fail_to_load("that certificate's key", key, err);
	return 0;
}

static int load_self_signed(SSL_CTX *tls, const struct web_config *config, const char *folder,
                            struct error *err)
{
	AUTO(freep) char *path = xasprintf("%s/self-signed.pem", folder);
	time_t soon = time(NULL) + (time_t)RENEW_DAYS * DAY_S;

	if (load_certificate(tls, path, path, err) == 0 &&
	    X509_cmp_time(X509_get0_notAfter(SSL_CTX_get0_certificate(tls)), &soon) > 0)
		return 0;
	return write_self_signed(&config->origins, path, err) < 0
	               ? -1
	               : load_certificate(tls, path, path, err);
}

SSL_CTX *tls_open(const struct web_config *config, const char *folder, struct error *err)
{
	SSL_CTX *tls = SSL_CTX_new(TLS_server_method());

	if (!tls)
		abort();
	SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION);
	SSL_CTX_set_options(tls, SSL_OP_NO_RENEGOTIATION);
	if ((config->certificate ? load_certificate(tls, config->certificate, config->key, err)
	                         : load_self_signed(tls, config, folder, err)) == 0)
		return tls;
	SSL_CTX_free(tls);
	return NULL;
}

char *tls_fingerprint(SSL_CTX *tls)
{
	uint8_t digest[EVP_MAX_MD_SIZE];
	unsigned len = 0;

	X509_digest(SSL_CTX_get0_certificate(tls), EVP_sha256(), digest, &len);
	return OPENSSL_buf2hexstr(digest, len);
}

#include "clients/committee/http_post.h"

#include <curl/curl.h>
#include <poll.h>
#include <unistd.h>

#include "proto/lib/clock.h"
#include "proto/lib/id.h"
#include "proto/lib/rate.h"

enum { TRIES = 3, FIRST_PAUSE_MS = 500 };
enum { RESPONSE_MAX = 2 * MIB }; /* this includes a model's thinking */

/* The CA bundle. On a host that kolu was copied to, libcurl's built-in path may be wrong. */
static const char *certificates;

void http_post_init(void)
{
	const char *const paths[] = { getenv("SSL_CERT_FILE"), "/etc/ssl/certs/ca-certificates.crt",
		                      "/etc/pki/tls/certs/ca-bundle.crt" };

	for (size_t i = 0; !certificates && i < COUNT(paths); i++)
		certificates = paths[i] && access(paths[i], R_OK) == 0 ? paths[i] : NULL;
	curl_global_init(CURL_GLOBAL_DEFAULT);
}

static size_t on_data(char *data, size_t size UNUSED, size_t len, void *out)
{
	if (((struct buf *)out)->len + len > RESPONSE_MAX)
		return 0;
	buf_add(out, data, len);
	return len;
}

static bool is_unreached(CURLcode code)
{
	return code == CURLE_COULDNT_CONNECT || code == CURLE_COULDNT_RESOLVE_HOST ||
	       code == CURLE_COULDNT_RESOLVE_PROXY || code == CURLE_SSL_CONNECT_ERROR ||
	       code == CURLE_PEER_FAILED_VERIFICATION;
}

static bool is_retryable(CURLcode code, long status)
{
	if (code == CURLE_OK)
		return status == 408 || status == 409 || status == 429 || status >= 500;
	return code == CURLE_COULDNT_CONNECT || code == CURLE_GOT_NOTHING ||
	       code == CURLE_RECV_ERROR || code == CURLE_SEND_ERROR;
}

/* The server's Retry-After, or else an exponential back-off with up to a quarter of jitter. */
static int64_t pause_ms(CURL *curl, int tries)
{
	int64_t own_ms = backoff_after(tries, FIRST_PAUSE_MS, INT32_MAX);
	curl_off_t asked_s = 0;

	curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &asked_s);
	return asked_s > 0 ? MIN(asked_s, INT32_MAX) * 1000
	                   : own_ms - id_new_token() % (own_ms / 4);
}

int http_post(const char *url, const char *const *headers, const char *body, int64_t timeout_ms,
              struct buf *out, struct error *err)
{
	int64_t deadline_ms = clock_now_ms() + timeout_ms;
	struct curl_slist *list = curl_slist_append(NULL, "Expect:");
	CURL *curl = curl_easy_init();
	CURLcode code;
	long status = 0;

	if (!curl)
		abort();
	for (; *headers; headers++)
		list = curl_slist_append(list, *headers);
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, list);
	curl_easy_setopt(curl, CURLOPT_URL, url);
	curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "kolu");
	curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, out);
	if (certificates)
		curl_easy_setopt(curl, CURLOPT_CAINFO, certificates);
	for (int tries = 1;; tries++) {
		out->len = 0;
		curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS,
		                 (long)MAX(clock_left_ms(deadline_ms), 1));
		code = curl_easy_perform(curl);
		curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
		int64_t wait_ms = pause_ms(curl, tries);

		if (!is_retryable(code, status) || tries == TRIES ||
		    wait_ms >= clock_left_ms(deadline_ms))
			break;
		poll(NULL, 0, (int)wait_ms);
	}
	curl_easy_cleanup(curl);
	curl_slist_free_all(list);
	if (code == CURLE_OK)
		return (int)status;
	return FAIL(err, is_unreached(code) ? ERR_UNREACHED : ERR_NETWORK, "%s",
	            code == CURLE_WRITE_ERROR ? "the server's answer is too long"
	                                      : curl_easy_strerror(code));
}

#include "clients/committee/post.h"

#include <curl/curl.h>
#include <poll.h>
#include <unistd.h>

#include "proto/lib/clock.h"
#include "proto/lib/id.h"
#include "proto/lib/rate.h"

enum {
	TRIES = 3,
	FIRST_PAUSE_MS = 500,
	ANSWER_MAX = 2 * MIB /* a model's thinking is part of it */
};

/* A copy of kolu may run on a system that keeps them elsewhere than libcurl was built for. */
static const char *certificates;

void post_init(void)
{
	const char *const places[] = { getenv("SSL_CERT_FILE"),
		                       "/etc/ssl/certs/ca-certificates.crt",
		                       "/etc/pki/tls/certs/ca-bundle.crt" };

	for (size_t i = 0; !certificates && i < COUNT(places); i++)
		certificates = places[i] && access(places[i], R_OK) == 0 ? places[i] : NULL;
	curl_global_init(CURL_GLOBAL_DEFAULT);
}

static size_t take(char *data, size_t size UNUSED, size_t len, void *out)
{
	if (((struct buf *)out)->len + len > ANSWER_MAX)
		return 0;
	buf_add(out, data, len);
	return len;
}

static void set_up(CURL *curl, const struct post *p, struct curl_slist *headers, struct buf *out)
{
	curl_easy_setopt(curl, CURLOPT_URL, p->url);
	curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "kolu");
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
	curl_easy_setopt(curl, CURLOPT_POSTFIELDS, p->body);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, out);
	if (certificates)
		curl_easy_setopt(curl, CURLOPT_CAINFO, certificates);
}

static bool is_unreached(CURLcode code)
{
	return code == CURLE_COULDNT_CONNECT || code == CURLE_COULDNT_RESOLVE_HOST ||
	       code == CURLE_COULDNT_RESOLVE_PROXY || code == CURLE_SSL_CONNECT_ERROR ||
	       code == CURLE_PEER_FAILED_VERIFICATION;
}

static bool may_mend(CURLcode code, long status)
{
	if (code == CURLE_OK)
		return status == 408 || status == 409 || status == 429 || status >= 500;
	return code == CURLE_COULDNT_CONNECT || code == CURLE_GOT_NOTHING ||
	       code == CURLE_RECV_ERROR || code == CURLE_SEND_ERROR;
}

/* What the server asks for, else a pause that doubles, less up to a quarter so that we spread out.
 */
static int64_t pause_ms(CURL *curl, int tries)
{
	int64_t own_ms = backoff_after(tries, FIRST_PAUSE_MS, INT32_MAX);
	curl_off_t asked_s = 0;

	curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &asked_s);
	return asked_s > 0 ? MIN(asked_s, INT32_MAX) * 1000
	                   : own_ms - id_new_token() % (own_ms / 4);
}

int post_send(const struct post *p, struct buf *out, struct error *err)
{
	struct curl_slist *headers = curl_slist_append(NULL, "Expect:");
	CURL *curl = curl_easy_init();
	CURLcode code;
	long status = 0;

	if (!curl)
		abort();
	for (size_t i = 0; i < p->headers.count; i++)
		headers = curl_slist_append(headers, p->headers.items[i]);
	set_up(curl, p, headers, out);
	for (int tries = 1;; tries++) {
		out->len = 0;
		curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS,
		                 (long)MAX(clock_left_ms(p->deadline_ms), 1));
		code = curl_easy_perform(curl);
		curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
		int64_t wait_ms = pause_ms(curl, tries);

		if (!may_mend(code, status) || tries == TRIES ||
		    wait_ms >= clock_left_ms(p->deadline_ms))
			break;
		poll(NULL, 0, (int)wait_ms);
	}
	curl_easy_cleanup(curl);
	curl_slist_free_all(headers);
	if (code == CURLE_OK)
		return (int)status;
	return FAIL(err, is_unreached(code) ? ERR_UNREACHED : ERR_NETWORK, "%s",
	            code == CURLE_WRITE_ERROR ? "the server's answer is too long"
	                                      : curl_easy_strerror(code));
}

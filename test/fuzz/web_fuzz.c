/* Feeds any text as an origin, a Host header, a form and a ticket. Checks that a listed origin is
 * in canonical form, that a Host matches only the origin that it names, and that no ticket is
 * accepted. */
#include <strings.h>

#include "clients/web/http.h"
#include "clients/web/login_challenge.h"
#include "clients/web/origin.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(freep) char *text = xstrndup((const char *)data, size);
	AUTO(strv_free) struct strv origins = { 0 };
	struct error err;

	free(http_field(text, "token"));
	if (login_ticket_redeem(text, "key"))
		abort();
	origin_add(&origins, "https://kolu.test", &err);
	if (origin_match_host(&origins, text) && strcasecmp(text, "kolu.test") != 0 &&
	    strcasecmp(text, "kolu.test:443") != 0)
		abort();
	if (origin_add(&origins, text, &err) < 0)
		return 0;
	size_t count = origins.count;
	const char *origin = origins.items[count - 1];

	origin_is_loopback(origin);
	if (strpbrk(origin, " \r\n@?#") || !origin_match_host(&origins, strstr(origin, "//") + 2) ||
	    origin_add(&origins, origin, &err) < 0 || origins.count != count)
		abort();
	return 0;
}

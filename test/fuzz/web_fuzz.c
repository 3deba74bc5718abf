/* Any text as an origin, a Host header, a form and a ticket. What is on the list is there as
 * browsers write it, and no Host matches but by naming it. No ticket is right but one that was
 * signed. */
#include <strings.h>

#include "clients/web/origins.h"
#include "clients/web/reply.h"
#include "clients/web/ticket.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(freep)
	char *text = xstrndup((const char *)data, size);
	AUTO(strv_free) struct strv origins = { 0 };
	struct error err;

	free(form_field(text, "token"));
	if (ticket_spend(text, "key"))
		abort();
	origins_add(&origins, "https://kolu.test", &err);
	if (origins_match_host(&origins, text) && strcasecmp(text, "kolu.test") != 0 &&
	    strcasecmp(text, "kolu.test:443") != 0)
		abort();
	if (origins_add(&origins, text, &err) < 0)
		return 0;
	size_t count = origins.count;
	const char *origin = origins.items[count - 1];

	origin_is_loopback(origin);
	if (strpbrk(origin, " \r\n@?#") ||
	    !origins_match_host(&origins, strstr(origin, "//") + 2) ||
	    origins_add(&origins, origin, &err) < 0 || origins.count != count)
		abort();
	return 0;
}

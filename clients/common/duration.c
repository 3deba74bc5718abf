#include "clients/common/duration.h"

#include <inttypes.h>

static const struct {
	const char *name;
	int64_t ms;
} UNITS[] = {
	{ "d", 86400000 }, { "h", 3600000 }, { "m", 60000 }, { "s", 1000 }, { "ms", 1 }, { "", 1 },
};

int duration_parse(const char *text, const char *what, int64_t min_ms, int64_t *ms_out,
                   struct error *err)
{
	size_t digits = strspn(text, "0123456789"), unit = 0;

	while (unit < COUNT(UNITS) && !streq(text + digits, UNITS[unit].name))
		unit++;
	if (!digits || unit == COUNT(UNITS))
		return FAIL(err, ERR_USAGE,
		            "%s takes digits and then ms, s, m, h or d, as in 90s; not '%.80s'",
		            what, text);
	int64_t count = strtoll(text, NULL, 10); /* saturates on overflow */
	if (count > INT32_MAX / UNITS[unit].ms || count * UNITS[unit].ms < min_ms)
		return FAIL(err, ERR_USAGE,
		            "%s must be from %" PRId64 "ms to %dms (24 days), not %.80s", what,
		            min_ms, INT32_MAX, text);
	*ms_out = count * UNITS[unit].ms;
	return 0;
}

void duration_format(int64_t ms, struct buf *out)
{
	size_t unit = 0;

	while (ms < UNITS[unit].ms && UNITS[unit].ms > 1000)
		unit++;
	buf_printf(out, "%" PRId64 "%s", MAX(ms, 0) / UNITS[unit].ms, UNITS[unit].name);
}

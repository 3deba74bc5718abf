#include "clients/cli/setup/systemctl.h"

#include "proto/lib/clock.h"

int systemctl_run(const char *const *words, struct error *err)
{
	return units_run("systemctl", words, clock_now_ms() + SYSTEMCTL_MS, NULL, err);
}

char *systemctl_show(const char *unit, const char *property, struct error *err)
{
	AUTO(buf_free) struct buf out = { 0 };

	if (units_run("systemctl", WORDS("show", "--value", "--property", property, unit),
	              clock_now_ms() + SYSTEMCTL_MS, &out, err) < 0)
		return NULL;
	return xstrndup(buf_str(&out), strcspn(buf_str(&out), "\n"));
}

bool systemctl_is(const char *unit, const char *property, const char *wanted)
{
	struct error ignored;
	AUTO(freep) char *found = systemctl_show(unit, property, &ignored);

	return streq_ptr(found, wanted);
}

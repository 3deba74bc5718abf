#include "proto/config/log_space.h"

#include "proto/config/config.h"
#include "proto/lib/buf.h"
#include "proto/lib/disk_space.h"

/* padi stops when a frame would not fit, which is a little before the reserve itself. */
enum { RESERVE_MARGIN = 64 * KIB };

struct log_space log_space_measure(const char *machine)
{
	AUTO(config_free) struct config config = { 0 };
	AUTO(freep) char *folder = xasprintf("%s/log", machine);
	struct buf summary = { 0 };

	config_load(&config);
	struct log_space space = {
		.bytes = disk_space_used(folder),
		.max_bytes = config.values[CONFIG_HISTORY_MAX_TOTAL].number,
		.is_on = config.values[CONFIG_HISTORY_SAVE].on,
		.is_in_reserve = disk_space_above_reserve(machine) < RESERVE_MARGIN,
	};
	int64_t each_max = config.values[CONFIG_HISTORY_MAX_PER_TERMINAL].number;
	AUTO(freep) char *used = disk_space_format(space.bytes);
	AUTO(freep) char *total = disk_space_format((uint64_t)space.max_bytes);
	AUTO(freep) char *each = disk_space_format((uint64_t)MIN(each_max, space.max_bytes));

	buf_printf(&summary, "%s of %s, at most %s a terminal", used, total, each);
	if (!space.is_on)
		buf_puts(&summary, "; off, by `save = no`");
	else if (space.is_in_reserve)
		buf_printf(&summary, "; stopped, as no more than %d%% of the disk is free",
		           DISK_RESERVE_PERCENT);
	space.summary = buf_str(&summary);
	return space;
}

void log_space_free(struct log_space *space)
{
	free(space->summary);
}

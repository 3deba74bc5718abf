#include "padi/base/boot.h"

#include <unistd.h>

#include "proto/lib/clock.h"
#include "proto/lib/file.h"
#include "proto/lib/id.h"

const char *boot_id(void)
{
	static char id[ID_SIZE];
	AUTO(buf_free) struct buf text = { 0 };

	if (!*id && file_read("/proc/sys/kernel/random/boot_id", 64, &text) == 0)
		id_copy(id, buf_str(&text));
	return id;
}

int64_t boot_age_ms(struct process process)
{
	return clock_read_ms(CLOCK_BOOTTIME) -
	       (int64_t)process.start_ticks * 1000 / sysconf(_SC_CLK_TCK);
}

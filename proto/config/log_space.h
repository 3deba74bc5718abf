/* log_space.h: the space that the terminals' logs take, beside their budgets, for `status` and
 * `doctor`. It is measured on the disk, so it needs no daemon. */
#pragma once
#include "proto/lib/base.h"

struct log_space {
	uint64_t bytes;
	int64_t max_bytes;
	bool is_on;         /* by the config file */
	bool is_in_reserve; /* the file system is too full for them to grow */
	char *summary;      /* a line that says all this */
};
/* machine is this machine's folder in the state root. It blocks. */
struct log_space log_space_measure(const char *machine);
void log_space_free(struct log_space *space);

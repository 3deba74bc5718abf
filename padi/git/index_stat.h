/* index_stat.h: what the index recorded of a file when git last read it. */
#pragma once
#include <sys/stat.h>

#include "proto/lib/base.h"

struct index_stat {
	int64_t ctime_ns, mtime_ns;
	uint32_t size; /* 0 if git has marked the file to be read again */
};

/* Take the five indented lines that `git ls-files --debug -z` prints after each path. A line that
 * is not understood leaves its field zero, so that no file will match. */
struct index_stat index_stat_take(struct bytes *in);
/* When the index was written, or 0. Call it before listing the index. It blocks. */
int64_t index_stat_written_ns(const char *git_dir);
/* Whether the file is certain not to have changed since git read it. */
bool index_stat_matches(const struct index_stat *cached, const struct stat *st, int64_t written_ns);

/* porcelain.h: take apart what git prints with -z. Results borrow from the input. */
#pragma once
#include "proto/lib/base.h"

/* Take the next NUL-ended field off *in; NULL if there is no whole one. */
const char *porcelain_field(struct bytes *in);

struct status_line {
	char staged, unstaged; /* git's two letters; ?? is untracked */
	const char *path;
	const char *old_path; /* NULL unless it was renamed or copied */
};

/* Take a line of `git status --porcelain -z` off *in. Returns 1, 0 at the end, or -1. */
int porcelain_status(struct bytes *in, struct status_line *out);
/* The same for `git diff --name-status -z`, whose one letter goes into staged. */
int porcelain_diff(struct bytes *in, struct status_line *out);

static inline bool status_is_unmerged(const struct status_line *s)
{
	return s->staged == 'U' || s->unstaged == 'U' ||
	       (s->staged == s->unstaged && (s->staged == 'A' || s->staged == 'D'));
}

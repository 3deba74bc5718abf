#include "padi/git/dirty_count.h"

#include "padi/base/text.h"
#include "padi/git/porcelain.h"
#include "padi/git/status.h"

/* git compares each file with each path that it is given. */
enum { UNITS_MAX = 64, STATUS_TIMEOUT_MS = 120000 };

void dirty_count_free(struct dirty_count *t)
{
	strv_free(&t->unstaged);
	*t = (struct dirty_count){ 0 };
}

static int ask(struct git_view *view, const struct strv *units, struct dirty_count *out)
{
	AUTO(status_free) struct status status = { 0 };
	struct status_query query = { .paths = units,

		                      .timeout_ms = STATUS_TIMEOUT_MS };
	struct status_line line;
	struct error err;

	if (status_collect(view, &query, &status, &err) < 0 || status.unfiltered.count)
		return -1;
	out->patchable = true;
	for (struct bytes rest = buf_bytes(&status.lines); porcelain_status(&rest, &line) > 0;) {
		/* What `git add -N` has named pairs up, as a rename, with a file that is gone. */
		if (!status_is_unmerged(&line) && strchr("ARC", line.unstaged))
			out->patchable = false;
		if (line.staged == ' ' || line.staged == '?')
			strv_add(&out->unstaged, line.path);
		else
			out->staged++;
	}
	return 0;
}

static int64_t count(const struct dirty_count *t)
{
	return (int64_t)(t->staged + t->unstaged.count);
}

static int64_t dirty_count_whole(struct dirty_count *t, struct git_view *view)
{
	dirty_count_free(t);
	if (ask(view, NULL, t) == 0)
		return count(t);
	dirty_count_free(t);
	return -1;
}

static bool is_covered(const struct strv *units, const char *path)
{
	AUTO(freep) char *prefix = xstrdup(path);

	while (!texts_have(units, prefix)) {
		char *slash = strrchr(prefix, '/');

		if (!slash)
			return false;
		*slash = 0;
	}
	return true;
}

int64_t dirty_count_patch(struct dirty_count *t, struct git_view *view, const struct strv *units)
{
	AUTO(dirty_count_free) struct dirty_count part = { 0 };

	if (!t->patchable || !units->count || units->count > UNITS_MAX ||
	    ask(view, units, &part) < 0 || !part.patchable)
		return dirty_count_whole(t, view);
	for (size_t i = 0; i < t->unstaged.count; i++)
		if (!is_covered(units, t->unstaged.items[i]))
			strv_add(&part.unstaged, t->unstaged.items[i]);
	strv_free(&t->unstaged);
	t->unstaged = part.unstaged;
	part.unstaged = (struct strv){ 0 };
	return count(t);
}

#include "padi/sensors/git/tally.h"

#include "padi/base/text.h"
#include "padi/sensors/git/command.h"
#include "padi/sensors/git/porcelain.h"
#include "padi/sensors/git/tracked.h"

/* git compares each file with each path that it is given. */
enum { UNITS_MAX = 64, STATUS_TIMEOUT_MS = 120000 };

void tally_free(struct tally *t)
{
	strv_free(&t->unstaged);
	*t = (struct tally){ 0 };
}

static int ask(const char *top, const struct strv *units, struct tally *out)
{
	AUTO(child_result_free) struct child_result result = { 0 };
	AUTO(strv_free) struct strv words = { 0 };
	struct child_request how = { .directory = top, .timeout_ms = STATUS_TIMEOUT_MS };
	struct status_line line;
	struct error err;
	int rc;

	for (const char *const *word = WORDS("status", "--porcelain", "-z", "--"); *word; word++)
		strv_add(&words, *word);
	for (size_t i = 0; units && i < units->count; i++)
		strv_take(&words, xasprintf(":(literal)%s", units->items[i]));
	if (git_run(&how, (const char *const *)words.items, &result, &err) != 0)
		return -1;

	out->patchable = true;
	for (struct bytes rest = buf_bytes(&result.out);
	     (rc = porcelain_status(&rest, &line)) > 0;) {
		/* What `git add -N` has named pairs up, as a rename, with a file that is gone. */
		if (!status_is_unmerged(&line) && strchr("ARC", line.unstaged))
			out->patchable = false;
		if (line.staged == ' ' || line.staged == '?')
			strv_add(&out->unstaged, line.path);
		else
			out->staged++;
	}
	return rc;
}

static int64_t count(const struct tally *t)
{
	return (int64_t)(t->staged + t->unstaged.count);
}

static int64_t tally_whole(struct tally *t, const char *top)
{
	tally_free(t);
	if (ask(top, NULL, t) == 0)
		return count(t);
	tally_free(t);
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

int64_t tally_patch(struct tally *t, const char *top, const struct strv *units)
{
	AUTO(tally_free) struct tally part = { 0 };

	if (!t->patchable || !units->count || units->count > UNITS_MAX ||
	    ask(top, units, &part) < 0 || !part.patchable)
		return tally_whole(t, top);
	for (size_t i = 0; i < t->unstaged.count; i++)
		if (!is_covered(units, t->unstaged.items[i]))
			strv_add(&part.unstaged, t->unstaged.items[i]);
	strv_free(&t->unstaged);
	t->unstaged = part.unstaged;
	part.unstaged = (struct strv){ 0 };
	return count(t);
}

#include "padi/git/revision.h"

char *revision_commit(struct safe_view *view, const char *revision)
{
	AUTO(freep) char *commit = xasprintf("%s^{commit}", revision);

	if (*revision == '-' || *revision == '^')
		return NULL;
	return safe_view_text(view, WORDS("rev-parse", "--quiet", "--verify", commit));
}

char *revision_full_name(struct safe_view *view, const char *revision)
{
	return safe_view_text(
	        view, WORDS("rev-parse", "--quiet", "--verify", "--symbolic-full-name", revision));
}

const char *revision_short_name(const char *ref)
{
	for (const char *const *prefix = WORDS(LOCAL_REFS, REMOTE_REFS, "refs/tags/"); *prefix;
	     prefix++)
		if (starts_with(ref, *prefix))
			return ref + strlen(*prefix);
	return ref;
}

int64_t revision_count(struct safe_view *view, const char *const *revisions)
{
	AUTO(strv_free) struct strv words = { 0 };

	strv_add_all(&words, (char *const *)WORDS("rev-list", "--count"));
	strv_add_all(&words, (char *const *)revisions);
	strv_add(&words, "--");
	AUTO(freep) char *count = safe_view_text(view, (const char *const *)words.items);
	return count ? strtoll(count, NULL, 10) : -1;
}

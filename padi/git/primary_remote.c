#include "padi/git/primary_remote.h"

void remotes_list(struct safe_view *view, struct strv *names)
{
	AUTO(strv_free) struct strv listed = { 0 };

	/* git also lists a name that only has a setting, such as a global remote.origin.prune. */
	safe_view_lines(view, NULL, WORDS("remote"), &listed, NULL);
	for (size_t i = 0; i < listed.count; i++)
		if (safe_view_setting(view, "remote.%s.url", listed.items[i]))
			strv_add(names, listed.items[i]);
}

bool remotes_flag(struct safe_view *view, const char *remote, const char *key)
{
	const char *value = safe_view_setting(view, "remote.%s.%s", remote, key);

	return value && word_in(value, "true yes on 1");
}

char *remotes_default_branch(struct safe_view *view, const char *remote)
{
	AUTO(freep) char *prefix = xasprintf(REMOTE_REFS "%s/", remote);

	for (const char *const *name = WORDS("HEAD", "main", "master"); *name; name++) {
		AUTO(freep) char *ref = xasprintf("%s%s", prefix, *name);
		AUTO(freep) char *full = revision_full_name(view, ref);

		if (full && starts_with(full, prefix))
			return xstrdup(full + strlen(prefix));
	}
	return NULL;
}

const char *remotes_split(const struct strv *names, const char *text, const char **branch)
{
	const char *found = NULL;

	/* Take the longest match, as a remote's name may have slashes too. */
	for (size_t i = 0; i < names->count; i++) {
		const char *rest = path_below(text, names->items[i]);

		if (rest && *rest && (!found || rest > *branch)) {
			found = names->items[i];
			*branch = rest;
		}
	}
	return found;
}

static const char *find_name(const struct strv *names, const char *name)
{
	for (size_t i = 0; i < names->count; i++)
		if (streq_ptr(names->items[i], name))
			return names->items[i];
	return NULL;
}

static const char *remote_of_branch(struct safe_view *view, const struct strv *names,
                                    const char *branch)
{
	return branch ? find_name(names, safe_view_setting(view, "branch.%s.remote", branch))
	              : NULL;
}

static const char *primary_without_origin(struct safe_view *view, const struct strv *names)
{
	const char *cloned = NULL;

	for (size_t i = 0; i < names->count; i++) {
		AUTO(freep) char *branch = remotes_default_branch(view, names->items[i]);
		AUTO(freep) char *head = xasprintf(REMOTE_REFS "%s/HEAD", names->items[i]);
		AUTO(freep)
		char *target = safe_view_text(view, WORDS("symbolic-ref", "--quiet", head));
		const char *followed = remote_of_branch(view, names, branch);

		if (followed)
			return followed;
		if (target && !cloned)
			cloned = names->items[i];
	}
	AUTO(freep) char *current = safe_view_text(view, WORDS("branch", "--show-current"));
	AUTO(freep) char *commit = revision_commit(view, "HEAD");
	const char *followed = remote_of_branch(view, names, current);
	if (followed || cloned)
		return followed ? followed : cloned;
	return !commit && names->count == 1 ? names->items[0] : find_name(names, "upstream");
}

const char *remotes_primary(struct safe_view *view, const struct strv *names)
{
	const char *origin = find_name(names, "origin");

	if (!origin)
		return names->count ? primary_without_origin(view, names) : NULL;
	if (names->count == 1)
		return origin;
	/* In a fork, origin is often only pushed to, and main follows another remote. */
	AUTO(freep) char *branch = remotes_default_branch(view, origin);
	for (const char *const *name = branch ? WORDS(branch) : WORDS("main", "master"); *name;
	     name++) {
		const char *followed = remote_of_branch(view, names, *name);

		if (followed)
			return followed;
	}
	return origin;
}

char *remotes_merge_base(struct safe_view *view, char **branch)
{
	AUTO(strv_free) struct strv names = { 0 };

	remotes_list(view, &names);
	const char *remote = remotes_primary(view, &names);
	AUTO(freep) char *name = remote ? remotes_default_branch(view, remote) : NULL;
	AUTO(freep) char *tracking = name ? xasprintf(REMOTE_REFS "%s/%s", remote, name) : NULL;
	const char *const *refs =
	        tracking ? WORDS(tracking) : WORDS(LOCAL_REFS "main", LOCAL_REFS "master");
	for (; *refs; refs++) {
		char *commit = safe_view_text(view, WORDS("merge-base", "HEAD", *refs));

		if (commit && branch)
			*branch = xstrdup(revision_short_name(*refs));
		if (commit)
			return commit;
	}
	return NULL;
}

#include "padi/git/remotes.h"

#include "padi/base/text.h"

void remotes_list(struct git_view *view, struct strv *names)
{
	AUTO(strv_free) struct strv listed = { 0 };
	struct error ignored;

	/* git also lists one that only has a setting, such as a global remote.origin.prune. */
	repository_lines(view, WORDS("remote"), &listed, &ignored);
	for (size_t i = 0; i < listed.count; i++)
		if (remotes_setting(view, listed.items[i], "url"))
			strv_add(names, listed.items[i]);
}

const char *remotes_setting(struct git_view *view, const char *remote, const char *key)
{
	AUTO(freep) char *name = xasprintf("remote.%s.%s", remote, key);

	return git_view_setting(view, name);
}

bool remotes_flag(struct git_view *view, const char *remote, const char *key)
{
	const char *value = remotes_setting(view, remote, key);

	return value && word_in(value, "true yes on 1");
}

char *remotes_default_branch(struct git_view *view, const char *remote)
{
	AUTO(freep) char *prefix = xasprintf(REMOTE_REFS "%s/", remote);

	for (const char *const *name = WORDS("HEAD", "main", "master"); *name; name++) {
		AUTO(freep) char *ref = xasprintf("%s%s", prefix, *name);
		AUTO(freep) char *full = repository_full_name(view, ref);

		if (full && starts_with(full, prefix))
			return xstrdup(full + strlen(prefix));
	}
	return NULL;
}

const char *remotes_split(const struct strv *names, const char *text, const char **branch)
{
	const char *found = NULL;

	/* The longest, as a remote's name may have slashes too. */
	for (size_t i = 0; i < names->count; i++) {
		const char *rest = path_below(text, names->items[i]);

		if (rest && *rest && (!found || rest > *branch)) {
			found = names->items[i];
			*branch = rest;
		}
	}
	return found;
}

static const char *among(const struct strv *names, const char *name)
{
	for (size_t i = 0; i < names->count; i++)
		if (same_text(names->items[i], name))
			return names->items[i];
	return NULL;
}

static const char *pulled_from(struct git_view *view, const struct strv *names, const char *branch)
{
	if (!branch)
		return NULL;
	AUTO(freep) char *key = xasprintf("branch.%s.remote", branch);
	return among(names, git_view_setting(view, key));
}

static const char *primary_without_origin(struct git_view *view, const struct strv *names)
{
	const char *cloned = NULL;

	for (size_t i = 0; i < names->count; i++) {
		AUTO(freep) char *branch = remotes_default_branch(view, names->items[i]);
		AUTO(freep) char *head = xasprintf(REMOTE_REFS "%s/HEAD", names->items[i]);
		AUTO(freep)
		char *target = git_view_ask(view, WORDS("symbolic-ref", "--quiet", head));
		const char *followed = pulled_from(view, names, branch);

		if (followed)
			return followed;
		if (target && !cloned)
			cloned = names->items[i];
	}
	AUTO(freep) char *current = git_view_ask(view, WORDS("branch", "--show-current"));
	AUTO(freep) char *commit = repository_commit(view, "HEAD");
	const char *followed = pulled_from(view, names, current);
	if (followed || cloned)
		return followed ? followed : cloned;
	return !commit && names->count == 1 ? names->items[0] : among(names, "upstream");
}

const char *remotes_primary(struct git_view *view, const struct strv *names)
{
	const char *origin = among(names, "origin");

	if (!origin)
		return names->count ? primary_without_origin(view, names) : NULL;
	if (names->count == 1)
		return origin;
	/* In a fork, origin is often only pushed to, and main follows another remote. */
	AUTO(freep) char *branch = remotes_default_branch(view, origin);
	for (const char *const *name = branch ? WORDS(branch) : WORDS("main", "master"); *name;
	     name++) {
		const char *followed = pulled_from(view, names, *name);

		if (followed)
			return followed;
	}
	return origin;
}

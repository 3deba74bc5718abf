#include "padi/git/start_point.h"

#include "padi/base/text.h"

struct search {
	struct git_view *view;
	struct strv names;
	struct remote *remotes; /* those that were asked */
	size_t count;
	struct remote *primary; /* may be NULL */
	struct strv *warnings;
};

void start_point_free(struct start_point *s)
{
	free(s->commit);
	free(s->ref);
	*s = (struct start_point){ 0 };
}

static void search_free(struct search *s)
{
	for (size_t i = 0; i < s->count; i++)
		buf_free(&s->remotes[i].listing);
	free(s->remotes);
	strv_free(&s->names);
}

static struct remote *remote_named(const struct search *s, const char *name)
{
	for (size_t i = 0; i < s->count; i++)
		if (same_text(s->remotes[i].name, name))
			return &s->remotes[i];
	return NULL;
}

/* The remote in a revision such as origin/fix, or NULL. */
static const char *remote_in(const struct search *s, const char *revision, const char **branch)
{
	for (const char *const *prefix = WORDS("refs/", "remotes/"); *prefix; prefix++)
		if (starts_with(revision, *prefix))
			revision += strlen(*prefix);
	return remotes_split(&s->names, revision, branch);
}

static void ask_remotes(struct search *s, const struct network *network, const char *base)
{
	const char *branch;

	remotes_list(s->view, &s->names);
	const char *primary = remotes_primary(s->view, &s->names);
	const char *of_base = base ? remote_in(s, base, &branch) : NULL;
	s->remotes = xcalloc(s->names.count + 1, sizeof *s->remotes);
	for (size_t i = 0; i < s->names.count; i++) {
		const char *name = s->names.items[i];
		bool is_minor = name != primary && name != of_base;

		if (!is_minor || !(remotes_flag(s->view, name, "skipfetchall") ||
		                   remotes_flag(s->view, name, "skipdefaultupdate")))
			s->remotes[s->count++] = (struct remote){ .network = network,
				                                  .name = name,
				                                  .is_minor = is_minor };
	}
	fetch_listings(s->remotes, s->count);
	s->primary = remote_named(s, primary);
	for (size_t i = 0; i < s->count; i++)
		if (!s->remotes[i].is_minor)
			fetch_all(&s->remotes[i]);
}

/* Where the remote has the branch now, or if it has not answered, had it at the last fetch. */
static char *known_commit(const struct search *s, const struct remote *r, const char *branch)
{
	AUTO(freep) char *ref = xasprintf(REMOTE_REFS "%s/%s", r->name, branch);

	return r->answered ? fetch_listed_commit(r, branch) : repository_commit(s->view, ref);
}

static bool has_branch(const struct search *s, const struct remote *r, const char *branch)
{
	AUTO(freep) char *commit = r && branch ? known_commit(s, r, branch) : NULL;

	return commit;
}

static bool start_at_remote(struct remote *r, const char *branch, struct start_point *out)
{
	out->commit = fetch_branch(r, branch);
	if (out->commit)
		out->ref = xasprintf(REMOTE_REFS "%s/%s", r->name, branch);
	return out->commit;
}

/* Takes commit, which may be NULL. */
static bool start_at_revision(const struct search *s, const char *revision, char *commit,
                              struct start_point *out)
{
	char *ref = commit ? repository_full_name(s->view, revision) : NULL;

	if (commit)
		*out = (struct start_point){ commit, ref ? ref : xstrdup(revision) };
	return commit;
}

/* The HEAD of a server's repository may be detached, or name a branch that was never pushed. */
static char *present_default(const struct search *s, const struct remote *r, const char *known)
{
	AUTO(freep) char *head = fetch_listed_head(r);
	AUTO(freep) char *current = git_view_ask(s->view, WORDS("branch", "--show-current"));
	const char *candidates[] = { head, known, "main", "master", current };

	for (size_t i = 0; i < COUNT(candidates); i++)
		if (has_branch(s, r, candidates[i]))
			return xstrdup(candidates[i]);
	return NULL;
}

/* Fetch the remote's default branch, and point REMOTE/HEAD at it, which `git fetch` does not do
 * when it changes. Returns the branch, or NULL. */
static char *update_default(const struct search *s, struct remote *r)
{
	AUTO(freep) char *known = remotes_default_branch(s->view, r->name);
	const char *follow = remotes_setting(s->view, r->name, "followremotehead");
	bool is_users = follow && (streq(follow, "never") || starts_with(follow, "warn-if-not-"));

	if (!r->answered || (is_users && has_branch(s, r, known)))
		return xstrdup(known);
	AUTO(freep) char *present = present_default(s, r, known);
	AUTO(freep) char *commit = present ? fetch_branch(r, present) : NULL;
	if (!commit)
		return present ? xstrdup(known) : NULL;
	if (!is_users && !same_text(known, present)) {
		AUTO(freep) char *head = xasprintf(REMOTE_REFS "%s/HEAD", r->name);
		AUTO(freep) char *ref = xasprintf(REMOTE_REFS "%s/%s", r->name, present);
		struct error ignored;

		repository_run(r->network->how, WORDS("symbolic-ref", head, ref), &ignored);
		if (known)
			strv_take(s->warnings, xasprintf("the default branch of %s is %s, not %s",
			                                 r->name, present, known));
	}
	return xstrdup(present);
}

/* The remote whose branch of that name is meant; NULL if none has one. -1 if that is unclear. */
static int choose_remote(const struct search *s, const char *branch, struct remote **out,
                         struct error *err)
{
	const char *checkout = git_view_setting(s->view, "checkout.defaultremote");
	const char *push = git_view_setting(s->view, "remote.pushdefault");
	AUTO(freep) char *first = NULL;
	struct remote *preferred[] = { remote_named(s, checkout), remote_named(s, push),
		                       remote_named(s, "origin"), s->primary };

	for (size_t i = 0; i < COUNT(preferred); i++) {
		*out = preferred[i];
		if (has_branch(s, *out, branch))
			return 0;
	}
	*out = NULL;
	for (struct remote *r = s->remotes; r < s->remotes + s->count; r++) {
		AUTO(freep) char *commit = known_commit(s, r, branch);

		if (commit && !*out) {
			*out = r;
			first = xstrdup(commit);
		} else if (commit && !streq(commit, first)) {
			return FAIL(err, ERR_BAD_BASE,
			            "%s/%s and %s/%s differ; give one of them as the base",
			            (*out)->name, branch, r->name, branch);
		}
	}
	return 0;
}

/* Returns whether a remote has that branch, or -1. */
static int start_at_namesake(const struct search *s, const char *branch, struct start_point *out,
                             struct error *err)
{
	struct remote *r;

	if (choose_remote(s, branch, &r, err) < 0)
		return -1;
	if (r && !start_at_remote(r, branch, out))
		return FAIL(err, ERR_GIT_FAILED,
		            "%s has a branch %s, but it was not fetched (%.600s); fetch it and try "
		            "again",
		            r->name, branch, r->err.message);
	return r != NULL;
}

/* git would take the first without a word, and that is a tag. */
static int check_unambiguous(const struct search *s, const char *base, struct error *err)
{
	AUTO(start_point_free) struct start_point first = { 0 };

	for (const char *const *prefix = WORDS("refs/tags/", LOCAL_REFS, REMOTE_REFS); *prefix;
	     prefix++) {
		AUTO(freep) char *ref = xasprintf("%s%s", *prefix, base);
		AUTO(freep) char *commit = repository_commit(s->view, ref);

		if (commit && !first.commit)
			first = (struct start_point){ xstrdup(commit), xstrdup(ref) };
		else if (commit && !streq(commit, first.commit))
			return FAIL(err, ERR_BAD_BASE, "the base may be %s or %s; give it in full",
			            first.ref, ref);
	}
	return 0;
}

/* A fetch leaves REMOTE/BRANCH behind when the remote deletes the branch. */
static void warn_if_deleted(const struct search *s, const struct remote *r, const char *branch)
{
	AUTO(freep) char *ref = xasprintf(REMOTE_REFS "%s/%s", r->name, branch);
	AUTO(freep) char *full = repository_full_name(s->view, ref);

	if (same_text(full, ref) && !has_branch(s, r, branch))
		strv_take(s->warnings, xasprintf("%s no longer has the branch %s that was fetched "
		                                 "as %s/%s",
		                                 r->name, branch, r->name, branch));
}

static int start_at_base(const struct search *s, const char *base, struct start_point *out,
                         struct error *err)
{
	const char *branch = NULL;
	struct remote *r = remote_named(s, remote_in(s, base, &branch));
	bool is_fetched = r && start_at_remote(r, branch, out);

	if (check_unambiguous(s, base, err) < 0)
		return -1;
	if (r)
		warn_if_deleted(s, r, branch);
	if (is_fetched || start_at_revision(s, base, repository_commit(s->view, base), out))
		return 0;
	int found = start_at_namesake(s, base, out, err);
	if (!found)
		return FAIL(err, ERR_BAD_BASE, "the base '%s' names no commit in %s", base,
		            layout_root(&s->view->layout));
	return found < 0 ? -1 : 0;
}

static int start_by_default(const struct search *s, const char *name, const char *default_branch,
                            struct start_point *out, struct error *err)
{
	int found = start_at_namesake(s, name, out, err);

	if (found)
		return found < 0 ? -1 : 0;
	for (size_t i = 0; i < s->count; i++)
		warn_if_deleted(s, &s->remotes[i], name);
	if ((default_branch && start_at_remote(s->primary, default_branch, out)) ||
	    start_at_revision(s, "HEAD", repository_commit(s->view, "HEAD"), out))
		return 0;
	return FAIL(err, ERR_BAD_BASE, "%s has no commit to start a worktree from; make one first",
	            layout_root(&s->view->layout));
}

static void warn_of_remotes(const struct search *s, const char *name, const char *start)
{
	const char *branch = "";
	const char *used = starts_with(start, REMOTE_REFS) ? remote_in(s, start, &branch) : NULL;

	for (const struct remote *r = s->remotes; r < s->remotes + s->count; r++) {
		if (r->err.kind && (!r->is_minor || r->name == used))
			strv_take(s->warnings, xasprintf("%s was not fetched, so the branch may "
			                                 "start behind it (%s)",
			                                 r->name, r->err.message));
		else if (!r->answered)
			strv_take(s->warnings,
			          xasprintf("%s did not say whether it has a branch %s (%s)",
			                    r->name, name, r->err.message));
		if (!streq(branch, name) && has_branch(s, r, name))
			strv_take(s->warnings,
			          xasprintf("%s has another branch called %s", r->name, name));
	}
}

int start_point_find(const struct network *network, const char *name, const char *base,
                     struct start_point *out, struct strv *warnings, struct error *err)
{
	AUTO(search_free) struct search s = { .view = network->view, .warnings = warnings };

	ask_remotes(&s, network, base);
	AUTO(freep) char *default_branch = s.primary ? update_default(&s, s.primary) : NULL;
	/* So that the report can say how far a fork is behind. */
	struct remote *upstream = remote_named(&s, "upstream");
	if (upstream && upstream != s.primary)
		free(update_default(&s, upstream));
	if ((base ? start_at_base(&s, base, out, err)
	          : start_by_default(&s, name, default_branch, out, err)) < 0)
		return -1;
	warn_of_remotes(&s, name, out->ref);
	return 0;
}

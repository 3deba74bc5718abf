#include "padi/git/worktree_add_base.h"

struct base_search {
	struct safe_view *view;
	struct strv names;
	struct remote_fetch *remotes; /* those that were asked */
	size_t count;
	struct remote_fetch *primary; /* may be NULL */
	struct strv *warnings;
};

void worktree_add_base_free(struct start_point *start)
{
	free(start->commit);
	free(start->ref);
	*start = (struct start_point){ 0 };
}

static void search_free(struct base_search *s)
{
	for (size_t i = 0; i < s->count; i++)
		buf_free(&s->remotes[i].listing);
	free(s->remotes);
	strv_free(&s->names);
}

static struct remote_fetch *remote_named(const struct base_search *s, const char *name)
{
	for (size_t i = 0; i < s->count; i++)
		if (streq_ptr(s->remotes[i].name, name))
			return &s->remotes[i];
	return NULL;
}

/* The remote in a revision such as origin/fix, or NULL. */
static const char *remote_of_revision(const struct base_search *s, const char *revision,
                                      const char **branch)
{
	for (const char *const *prefix = WORDS("refs/", "remotes/"); *prefix; prefix++)
		if (starts_with(revision, *prefix))
			revision += strlen(*prefix);
	return remotes_split(&s->names, revision, branch);
}

static void query_remotes(struct base_search *s, const struct fetch_context *fetch,
                          const char *base)
{
	const char *branch;

	remotes_list(s->view, &s->names);
	const char *primary = remotes_primary(s->view, &s->names);
	const char *of_base = base ? remote_of_revision(s, base, &branch) : NULL;
	s->remotes = xcalloc(s->names.count + 1, sizeof *s->remotes);
	for (size_t i = 0; i < s->names.count; i++) {
		const char *name = s->names.items[i];
		bool is_secondary = name != primary && name != of_base;

		if (!is_secondary || !(remotes_flag(s->view, name, "skipfetchall") ||
		                       remotes_flag(s->view, name, "skipdefaultupdate")))
			s->remotes[s->count++] =
			        (struct remote_fetch){ fetch, name, .is_secondary = is_secondary };
	}
	remote_fetch_listings(s->remotes, s->count);
	s->primary = remote_named(s, primary);
	for (size_t i = 0; i < s->count; i++)
		if (!s->remotes[i].is_secondary)
			remote_fetch_all(&s->remotes[i]);
}

/* The branch's commit as the remote has listed it or, without an answer, as last fetched. */
static char *known_commit(const struct base_search *s, const struct remote_fetch *r,
                          const char *branch)
{
	AUTO(freep) char *ref = xasprintf(REMOTE_REFS "%s/%s", r->name, branch);

	return r->answered ? remote_fetch_listed_commit(r, branch) : revision_commit(s->view, ref);
}

static bool has_branch(const struct base_search *s, const struct remote_fetch *r,
                       const char *branch)
{
	AUTO(freep) char *commit = r && branch ? known_commit(s, r, branch) : NULL;

	return commit;
}

static bool fetch_and_start_at(struct remote_fetch *r, const char *branch, struct start_point *out)
{
	out->commit = remote_fetch_branch(r, branch);
	if (out->commit)
		out->ref = xasprintf(REMOTE_REFS "%s/%s", r->name, branch);
	return out->commit;
}

static bool start_at_revision(const struct base_search *s, const char *revision,
                              struct start_point *out)
{
	char *commit = revision_commit(s->view, revision);
	char *ref = commit ? revision_full_name(s->view, revision) : NULL;

	if (commit)
		*out = (struct start_point){ commit, ref ? ref : xstrdup(revision) };
	return commit;
}

/* The remote's default branch. Its HEAD may be detached, or name a branch that was never pushed, so
 * there are other candidates. */
static char *current_default(const struct base_search *s, const struct remote_fetch *r,
                             const char *known)
{
	AUTO(freep) char *head = remote_fetch_listed_head(r);
	AUTO(freep) char *current = safe_view_text(s->view, WORDS("branch", "--show-current"));
	const char *candidates[] = { head, known, "main", "master", current };

	for (size_t i = 0; i < COUNT(candidates); i++)
		if (has_branch(s, r, candidates[i]))
			return xstrdup(candidates[i]);
	return NULL;
}

/* Fetch the remote's default branch and point REMOTE/HEAD at it, unless the user has pinned that.
 * `git fetch` does not follow a change of the default branch. Returns the branch, or NULL. */
static char *update_default_branch(const struct base_search *s, struct remote_fetch *r)
{
	AUTO(freep) char *known = remotes_default_branch(s->view, r->name);
	const char *follow = safe_view_setting(s->view, "remote.%s.followremotehead", r->name);
	bool is_pinned = follow && (streq(follow, "never") || starts_with(follow, "warn-if-not-"));

	if (!r->answered || (is_pinned && has_branch(s, r, known)))
		return xstrdup(known);
	AUTO(freep) char *branch = current_default(s, r, known);
	AUTO(freep) char *commit = branch ? remote_fetch_branch(r, branch) : NULL;
	if (!commit)
		return branch ? xstrdup(known) : NULL;
	if (!is_pinned && !streq_ptr(known, branch)) {
		AUTO(freep) char *head = xasprintf(REMOTE_REFS "%s/HEAD", r->name);
		AUTO(freep) char *ref = xasprintf(REMOTE_REFS "%s/%s", r->name, branch);

		git_run(r->context->request, WORDS("symbolic-ref", head, ref), NULL);
		if (known)
			strv_take(s->warnings, xasprintf("the default branch of %s is %s, not %s",
			                                 r->name, branch, known));
	}
	return xstrdup(branch);
}

/* Set *out to the remote whose branch of this name is meant, or to NULL if no remote has one. Fails
 * if that is ambiguous. */
static int choose_remote(const struct base_search *s, const char *branch, struct remote_fetch **out,
                         struct error *err)
{
	const char *checkout = safe_view_setting(s->view, "checkout.defaultremote");
	const char *push = safe_view_setting(s->view, "remote.pushdefault");
	AUTO(freep) char *first = NULL;
	struct remote_fetch *preferred[] = { remote_named(s, checkout), remote_named(s, push),
		                             remote_named(s, "origin"), s->primary };

	for (size_t i = 0; i < COUNT(preferred); i++) {
		*out = preferred[i];
		if (has_branch(s, *out, branch))
			return 0;
	}
	*out = NULL;
	for (struct remote_fetch *r = s->remotes; r < s->remotes + s->count; r++) {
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

/* Returns 1 if a remote has this branch, 0 if none has, or -1. */
static int start_at_remote_branch(const struct base_search *s, const char *branch,
                                  struct start_point *out, struct error *err)
{
	struct remote_fetch *r;

	if (choose_remote(s, branch, &r, err) < 0)
		return -1;
	if (r && !fetch_and_start_at(r, branch, out))
		return FAIL(err, ERR_GIT_FAILED,
		            "%s has a branch %s, but it was not fetched (%.600s); fetch it and try "
		            "again",
		            r->name, branch, r->err.message);
	return r != NULL;
}

/* For a name that is both a tag and a branch, git would silently take the tag. */
static int check_unambiguous(const struct base_search *s, const char *base, struct error *err)
{
	AUTO(worktree_add_base_free) struct start_point first = { 0 };

	for (const char *const *prefix = WORDS("refs/tags/", LOCAL_REFS, REMOTE_REFS); *prefix;
	     prefix++) {
		AUTO(freep) char *ref = xasprintf("%s%s", *prefix, base);
		AUTO(freep) char *commit = revision_commit(s->view, ref);

		if (commit && !first.commit)
			first = (struct start_point){ xstrdup(commit), xstrdup(ref) };
		else if (commit && !streq(commit, first.commit))
			return FAIL(err, ERR_BAD_BASE, "the base may be %s or %s; give it in full",
			            first.ref, ref);
	}
	return 0;
}

/* A fetch leaves REMOTE/BRANCH behind when the remote deletes the branch. */
static void warn_if_deleted(const struct base_search *s, const struct remote_fetch *r,
                            const char *branch)
{
	AUTO(freep) char *ref = xasprintf(REMOTE_REFS "%s/%s", r->name, branch);
	AUTO(freep) char *full = revision_full_name(s->view, ref);

	if (streq_ptr(full, ref) && !has_branch(s, r, branch))
		strv_take(s->warnings, xasprintf("%s no longer has the branch %s that was fetched "
		                                 "as %s/%s",
		                                 r->name, branch, r->name, branch));
}

static int start_at_base(const struct base_search *s, const char *base, struct start_point *out,
                         struct error *err)
{
	const char *branch = NULL;
	struct remote_fetch *r = remote_named(s, remote_of_revision(s, base, &branch));
	bool is_fetched = r && fetch_and_start_at(r, branch, out);

	if (check_unambiguous(s, base, err) < 0)
		return -1;
	if (r)
		warn_if_deleted(s, r, branch);
	if (is_fetched || start_at_revision(s, base, out))
		return 0;
	int found = start_at_remote_branch(s, base, out, err);
	if (!found)
		return FAIL(err, ERR_BAD_BASE, "the base '%s' names no commit in %s", base,
		            repo_layout_root(&s->view->repo));
	return found < 0 ? -1 : 0;
}

static int start_by_default(const struct base_search *s, const char *name,
                            const char *default_branch, struct start_point *out, struct error *err)
{
	int found = start_at_remote_branch(s, name, out, err);

	if (found)
		return found < 0 ? -1 : 0;
	for (size_t i = 0; i < s->count; i++)
		warn_if_deleted(s, &s->remotes[i], name);
	if ((default_branch && fetch_and_start_at(s->primary, default_branch, out)) ||
	    start_at_revision(s, "HEAD", out))
		return 0;
	return FAIL(err, ERR_BAD_BASE, "%s has no commit to start a worktree from; make one first",
	            repo_layout_root(&s->view->repo));
}

static void warn_of_remotes(const struct base_search *s, const char *name, const char *start)
{
	const char *branch = "";
	const char *used =
	        starts_with(start, REMOTE_REFS) ? remote_of_revision(s, start, &branch) : NULL;

	for (const struct remote_fetch *r = s->remotes; r < s->remotes + s->count; r++) {
		if (r->err.kind && (!r->is_secondary || r->name == used))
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

int worktree_add_base_find(const struct fetch_context *fetch, const char *name, const char *base,
                           struct start_point *out, struct strv *warnings, struct error *err)
{
	AUTO(search_free) struct base_search s = { .view = fetch->view, .warnings = warnings };

	query_remotes(&s, fetch, base);
	AUTO(freep) char *default_branch = s.primary ? update_default_branch(&s, s.primary) : NULL;
	/* Fetch the upstream project too, so that the report can say how far a fork is behind. */
	struct remote_fetch *upstream = remote_named(&s, "upstream");
	if (upstream && upstream != s.primary)
		free(update_default_branch(&s, upstream));
	if ((base ? start_at_base(&s, base, out, err)
	          : start_by_default(&s, name, default_branch, out, err)) < 0)
		return -1;
	warn_of_remotes(&s, name, out->ref);
	return 0;
}

#include "padi/git/unpushed.h"

#include "padi/git/revision.h"

struct commit_search {
	struct safe_view view;
	char *head;            /* NULL before the first commit */
	struct strv made_here; /* sorted: the commits that were made here, by HEAD's reflog */
	bool reflog_is_whole;  /* it goes back to the clone, so no other commit was made here */
	struct strv tips;      /* commits that may be unpushed */
	struct strv kept;      /* rev-list's arguments for what is kept elsewhere */
};

static void search_free(struct commit_search *s)
{
	safe_view_free(&s->view);
	free(s->head);
	strv_free(&s->made_here);
	strv_free(&s->tips);
	strv_free(&s->kept);
}

/* Newest first. Each string is a commit's id, and message_of finds the message after its NUL. */
static int read_reflog(struct commit_search *s, const char *ref, struct strv *log,
                       struct error *err)
{
	if (safe_view_lines(&s->view, NULL, WORDS("log", "-g", "--format=%H %gs", ref, "--"), log,
	                    err))
		return -1;
	for (size_t i = 0; i < log->count; i++)
		*strchrnul(log->items[i], ' ') = 0;
	return 0;
}

static const char *message_of(const char *entry)
{
	return entry + strlen(entry) + 1;
}

/* After the next checkout, only the reflog has a commit that was made on a detached HEAD, as in a
 * submodule. Such commits become tips. Those that were amended, rebased or reset away do not, as
 * the user meant to drop them. */
static int read_head(struct commit_search *s, struct error *err)
{
	AUTO(strv_free) struct strv head = { 0 }, log = { 0 };
	int status = safe_view_lines(&s->view, NULL,
	                             WORDS("rev-parse", "--quiet", "--verify", "HEAD"), &head, err);

	if (status)
		return status == 1 ? 0 : -1;
	s->head = xstrdup(head.count ? head.items[0] : "");
	if (read_reflog(s, "HEAD", &log, err) < 0)
		return -1;
	for (size_t i = 0; i < log.count; i++) {
		const char *message = message_of(log.items[i]);

		s->reflog_is_whole = starts_with(message, "clone:");
		if (*message && !s->reflog_is_whole && !starts_with(message, "checkout:") &&
		    !starts_with(message, "reset:"))
			strv_add(&s->made_here, log.items[i]);
	}
	strv_sort(&s->made_here);
	for (size_t i = 1; i < log.count; i++) {
		AUTO(freep) char *leaving = xasprintf("checkout: moving from %s to ", log.items[i]);

		if (starts_with(message_of(log.items[i - 1]), leaving) &&
		    !streq(log.items[i - 1], log.items[i]) &&
		    strv_has_sorted(&s->made_here, log.items[i]))
			strv_add(&s->tips, log.items[i]);
	}
	return 0;
}

static bool was_fetched(const struct commit_search *s, const char *commit)
{
	return s->reflog_is_whole && !strv_has_sorted(&s->made_here, commit);
}

static int count_commits(struct commit_search *s, struct unpushed *out, struct error *err)
{
	AUTO(strv_free) struct strv args = strv_copy(&s->tips), commits = { 0 };

	if (!s->tips.count)
		return 0;
	strv_add_all(&args, (char *const *)WORDS("--not", "--remotes"));
	strv_add_all(&args, s->kept.items);
	strv_add(&args, "--");
	if (safe_view_lines(&s->view, &(struct safe_view_options){ .args = &args },
	                    WORDS("rev-list"), &commits, err))
		return -1;
	out->commits = commits.count;
	strv_sort(&commits);
	for (size_t i = 0; i < s->tips.count; i++)
		if (strv_has_sorted(&commits, s->tips.items[i]))
			strv_add_once(&out->tips, s->tips.items[i]);
	return 0;
}

int unpushed_of_repository(const char *git_dir, struct unpushed *out, struct error *err)
{
	static const char FORMAT[] = "--format=%(if)%(*objectname)%(then)%(*objectname)%(else)"
	                             "%(objectname)%(end) %(refname)";
	AUTO(search_free)
	struct commit_search s = { .view = { git_dir, .skips_owner_check = true } };
	AUTO(strv_free) struct strv refs = { 0 }, stashes = { 0 };

	if (read_head(&s, err) < 0 ||
	    safe_view_lines(&s.view, NULL, WORDS("for-each-ref", FORMAT), &refs, err))
		return -1;
	/* A fetched HEAD or tag counts as pushed, even if it is on no remote branch. */
	if (s.head && !was_fetched(&s, s.head))
		strv_add(&s.tips, s.head);
	for (size_t i = 0; i < refs.count; i++) {
		char *ref = refs.items[i];
		const char *id = strsep(&ref, " ");

		if (!ref || starts_with(ref, REMOTE_REFS) || starts_with(ref, "refs/prefetch/"))
			continue;
		if (starts_with(ref, "refs/tags/") && was_fetched(&s, id))
			strv_add(&s.kept, id);
		else if (!streq(ref, "refs/stash"))
			strv_add(&s.tips, id);
		else if (read_reflog(&s, ref, &stashes, err) < 0)
			return -1;
		else if (!stashes.count)
			strv_add(&stashes, id);
	}
	out->stashes = stashes.count;
	strv_add_all(&out->tips, stashes.items);
	return count_commits(&s, out, err);
}

int unpushed_of_worktree(const char *git_dir, struct unpushed *out, struct error *err)
{
	AUTO(search_free)
	struct commit_search s = { .view = { git_dir, .skips_owner_check = true } };

	if (read_head(&s, err) < 0 ||
	    safe_view_lines(&s.view, NULL,
	                    WORDS("for-each-ref", "--format=%(objectname)", "refs/worktree/",
	                          "refs/bisect/", "refs/rewritten/"),
	                    &s.tips, err))
		return -1;
	strv_add_all(&s.kept, (char *const *)WORDS("--branches", "--tags", s.head));
	return count_commits(&s, out, err);
}

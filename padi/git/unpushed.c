#include "padi/git/unpushed.h"

#include "padi/base/text.h"

struct search {
	struct git_view view;
	char *head;       /* NULL before the first commit */
	struct strv made; /* sorted: the commits that HEAD's reflog shows to have been made here */
	bool is_from_clone; /* the reflog goes back to the clone, so no other commit was made here
	                     */
	struct strv tips;   /* of what may be unpushed */
	struct strv safe;   /* rev-list's arguments for what is kept elsewhere */
};

void unpushed_free(struct unpushed *u)
{
	strv_free(&u->tips);
}

static void search_free(struct search *s)
{
	git_view_free(&s->view);
	free(s->head);
	strv_free(&s->made);
	strv_free(&s->tips);
	strv_free(&s->safe);
}

/* Each of log becomes the commit's id, with the entry's message after its NUL. Newest first. */
static int read_reflog(struct search *s, const char *ref, struct strv *log, struct error *err)
{
	if (repository_lines(&s->view, WORDS("log", "-g", "--format=%H %gs", ref, "--"), log, err) <
	    0)
		return -1;
	for (size_t i = 0; i < log->count; i++)
		*strchrnul(log->items[i], ' ') = 0;
	return 0;
}

static const char *message_of(const char *entry)
{
	return entry + strlen(entry) + 1;
}

/* A commit that is made on a detached HEAD, as in a submodule, is only in the reflog after the next
 * checkout. One that was amended, rebased or reset away is there too, but was meant to go. */
static int read_head(struct search *s, struct error *err)
{
	AUTO(strv_free) struct strv log = { 0 };
	AUTO(child_result_free) struct child_result head = { 0 };
	int status = git_view_read(&s->view, NULL,
	                           WORDS("rev-parse", "--quiet", "--verify", "HEAD"), &head, err);

	if (status)
		return status == 1 ? 0 : -1;
	s->head = xstrndup(buf_str(&head.out), strcspn(buf_str(&head.out), "\n"));
	if (read_reflog(s, "HEAD", &log, err) < 0)
		return -1;
	for (size_t i = 0; i < log.count; i++) {
		const char *message = message_of(log.items[i]);

		s->is_from_clone = starts_with(message, "clone:");
		if (*message && !s->is_from_clone && !starts_with(message, "checkout:") &&
		    !starts_with(message, "reset:"))
			strv_add(&s->made, log.items[i]);
	}
	texts_sort(&s->made);
	for (size_t i = 1; i < log.count; i++) {
		AUTO(freep) char *leaving = xasprintf("checkout: moving from %s to ", log.items[i]);

		if (starts_with(message_of(log.items[i - 1]), leaving) &&
		    !streq(log.items[i - 1], log.items[i]) && texts_have(&s->made, log.items[i]))
			strv_add(&s->tips, log.items[i]);
	}
	return 0;
}

static bool was_fetched(const struct search *s, const char *commit)
{
	return s->is_from_clone && !texts_have(&s->made, commit);
}

static int count_commits(struct search *s, struct unpushed *out, struct error *err)
{
	AUTO(strv_free) struct strv words = { 0 }, commits = { 0 };

	if (!s->tips.count)
		return 0;
	strv_add(&words, "rev-list");
	strv_add_all(&words, s->tips.items);
	strv_add_all(&words, (char *const *)WORDS("--not", "--remotes"));
	strv_add_all(&words, s->safe.items);
	strv_add(&words, "--");
	if (repository_lines(&s->view, (const char *const *)words.items, &commits, err) < 0)
		return -1;
	out->commits = commits.count;
	texts_sort(&commits);
	for (size_t i = 0; i < s->tips.count; i++)
		if (texts_have(&commits, s->tips.items[i]) &&
		    !strv_has(&out->tips, s->tips.items[i]))
			strv_add(&out->tips, s->tips.items[i]);
	return 0;
}

int unpushed_of_repository(const char *git_dir, struct unpushed *out, struct error *err)
{
	static const char FORMAT[] = "--format=%(if)%(*objectname)%(then)%(*objectname)%(else)"
	                             "%(objectname)%(end) %(refname)";
	AUTO(search_free)
	struct search s = { .view = { .directory = git_dir, .is_submodule = true } };
	AUTO(strv_free) struct strv refs = { 0 }, stashes = { 0 };

	if (read_head(&s, err) < 0 ||
	    repository_lines(&s.view, WORDS("for-each-ref", FORMAT), &refs, err) < 0)
		return -1;
	/* A remote may well have a tag, or a submodule's commit, that is on none of its branches.
	 */
	if (s.head && !was_fetched(&s, s.head))
		strv_add(&s.tips, s.head);
	for (size_t i = 0; i < refs.count; i++) {
		char *ref = refs.items[i];
		const char *id = strsep(&ref, " ");

		if (!ref || starts_with(ref, "refs/remotes/") || starts_with(ref, "refs/prefetch/"))
			continue;
		if (!streq(ref, "refs/stash"))
			strv_add(starts_with(ref, "refs/tags/") && was_fetched(&s, id) ? &s.safe
			                                                               : &s.tips,
			         id);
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
	struct search s = { .view = { .directory = git_dir, .is_submodule = true } };

	if (read_head(&s, err) < 0 ||
	    repository_lines(&s.view,
	                     WORDS("for-each-ref", "--format=%(objectname)", "refs/worktree/",
	                           "refs/bisect/", "refs/rewritten/"),
	                     &s.tips, err) < 0)
		return -1;
	strv_add_all(&s.safe, (char *const *)WORDS("--branches", "--tags", s.head));
	return count_commits(&s, out, err);
}

#include "padi/git/repository.h"

#include <errno.h>
#include <unistd.h>

#include "padi/base/text.h"

enum { CONFIG_TRIES = 5, CONFIG_PAUSE_US = 30000 };

int repository_find(const char *path, struct layout *out, struct error *err)
{
	if (*path != '/')
		return FAIL(err, ERR_RELATIVE_REPO,
		            "the repository's path must be absolute, not '%s'", path);
	int rc = layout_find(path, NULL, NULL, out);
	if (rc == 0)
		return 0;
	if (rc == -ENOENT && access(path, F_OK) == 0)
		return FAIL(err, ERR_NOT_A_REPOSITORY,
		            "%s is not in a git repository; name one, or run `git init` there",
		            path);
	return FAIL(err, ERR_NOT_A_REPOSITORY, "cannot use the repository at %s: %s", path,
	            strerror(-rc));
}

bool repository_is_at(const char *directory, struct layout *out)
{
	AUTO(freep) char *real = realpath(directory, NULL);

	return real && layout_find(real, NULL, NULL, out) == 0 && same_text(out->top, real);
}

char *repository_commit(struct git_view *view, const char *revision)
{
	AUTO(freep) char *commit = xasprintf("%s^{commit}", revision);

	if (*revision == '-' || *revision == '^')
		return NULL;
	return git_view_ask(view, WORDS("rev-parse", "--quiet", "--verify", commit));
}

char *repository_full_name(struct git_view *view, const char *revision)
{
	return git_view_ask(
	        view, WORDS("rev-parse", "--quiet", "--verify", "--symbolic-full-name", revision));
}

int64_t repository_count(struct git_view *view, const char *const *revisions)
{
	AUTO(strv_free) struct strv words = { 0 };

	strv_add_all(&words, (char *const *)WORDS("rev-list", "--count"));
	strv_add_all(&words, (char *const *)revisions);
	strv_add(&words, "--");
	AUTO(freep) char *count = git_view_ask(view, (const char *const *)words.items);
	return count ? strtoll(count, NULL, 10) : -1;
}

char *repository_branch_mark(struct git_view *view, const char *branch)
{
	AUTO(freep) char *ref = xasprintf("refs/heads/%s", branch);
	AUTO(strv_free) struct strv log = { 0 };
	struct error ignored;

	repository_lines(view, WORDS("log", "-g", "--format=%gs", ref, "--"), &log, &ignored);
	const char *first = log.count ? log.items[log.count - 1] : "";
	return starts_with(first, BRANCH_MARK) ? xstrdup(first + strlen(BRANCH_MARK)) : NULL;
}

int repository_lines(struct git_view *view, const char *const *words, struct strv *out,
                     struct error *err)
{
	AUTO(child_result_free) struct child_result result = { 0 };

	if (git_view_read(view, NULL, words, &result, err))
		return -1;
	for (char *rest = buf_str(&result.out); rest && *rest;)
		strv_add(out, strsep(&rest, "\n"));
	return 0;
}

int repository_run(const struct child_request *how, const char *const *words, struct error *err)
{
	AUTO(child_result_free) struct child_result result = { 0 };

	return git_run(how, words, &result, err) ? -1 : 0;
}

int repository_configure(const struct child_request *how, const char *const *words,
                         struct error *err)
{
	for (int tries = 1; repository_run(how, words, err) < 0; tries++) {
		if (tries == CONFIG_TRIES || err->kind != ERR_GIT_FAILED)
			return -1;
		usleep(CONFIG_PAUSE_US);
	}
	return 0;
}

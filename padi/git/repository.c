#include "padi/git/repository.h"

#include <errno.h>
#include <unistd.h>

int repository_find(const char *path, struct layout *out, struct error *err)
{
	if (*path != '/')
		return FAIL(err, "relative-repo",
		            "the repository's path must be absolute, not '%s'", path);
	int rc = layout_find(path, NULL, NULL, out);
	if (rc == 0)
		return 0;
	if (rc == -ENOENT && access(path, F_OK) == 0)
		return FAIL(err, "not-a-repository",
		            "%s is not in a git repository; name one, or run `git init` there",
		            path);
	return FAIL(err, "not-a-repository", "cannot use the repository at %s: %s", path,
	            strerror(-rc));
}

char *repository_commit(const struct child_request *how, const char *revision)
{
	AUTO(freep) char *commit = xasprintf("%s^{commit}", revision);

	if (*revision == '-' || *revision == '^')
		return NULL;
	return git_ask(how, WORDS("rev-parse", "--quiet", "--verify", commit));
}

char *repository_default_branch(const struct child_request *how)
{
	static const char REMOTES[] = "refs/remotes/";

	for (const char *const *name = WORDS("HEAD", "main", "master"); *name; name++) {
		AUTO(freep) char *ref = xasprintf("%sorigin/%s", REMOTES, *name);
		AUTO(freep)
		char *full = git_ask(how, WORDS("rev-parse", "--quiet", "--verify",
		                                "--symbolic-full-name", ref));

		if (full && starts_with(full, REMOTES))
			return xstrdup(full + strlen(REMOTES));
	}
	return NULL;
}

bool repository_branch_has_mark(const struct child_request *how, const char *branch,
                                const char *terminal)
{
	AUTO(freep) char *ref = xasprintf("refs/heads/%s", branch);
	AUTO(freep) char *mark = xasprintf(BRANCH_MARK "%s", terminal);
	AUTO(freep)
	char *log =
	        git_ask(how, WORDS("log", "-g", "--no-show-signature", "--format=%gs", ref, "--"));

	return log && strstr(log, mark);
}

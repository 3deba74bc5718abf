#include "padi/git/worktree_add_submodules.h"

#include <unistd.h>

#include "padi/git/porcelain.h"
#include "padi/git/remote_fetch.h"
#include "padi/git/worktree_list.h"
#include "proto/lib/clock.h"
#include "proto/lib/file.h"

struct submodules_job {
	struct child_request request;
	const char *worktree, *main_root;
	int64_t deadline_ms;
	struct error timeout; /* set once a server has not answered; no other is then tried */
	struct strv *warnings;
};

struct submodule {
	struct safe_view *parent; /* the checkout that has it */
	const char *pathspec;     /* its place in the parent */
	const char *directory;
	const char *section; /* of its settings: submodule.NAME */
};

static struct child_request request_in(const struct submodules_job *job, const char *directory)
{
	struct child_request request = job->request;

	request.directory = directory;
	request.timeout_ms = MAX(job->deadline_ms - clock_now_ms(), 1);
	return request;
}

static int run_in_parent(const struct submodules_job *job, const struct submodule *sub,
                         const char *const *words, struct error *err)
{
	struct child_request request = request_in(job, sub->parent->directory);

	return git_run(&request, words, err);
}

/* This reads the config afresh, as `git submodule init` adds to it. */
static char *setting(const struct submodule *sub, const char *type, const char *key)
{
	AUTO(freep) char *name = xasprintf("%s.%s", sub->section, key);

	return safe_view_text(sub->parent, WORDS("config", type, "--get", name));
}

/* Make a clone of the main checkout's copy look like a clone of url. It gets the copy's remote
 * branches, and loses the copy's local ones, which would otherwise seem to have been pushed. */
static int retarget_clone(const struct submodules_job *job, const struct submodule *sub,
                          struct safe_view *copy, const char *url, struct error *err)
{
	struct child_request request = request_in(job, sub->directory);
	AUTO(safe_view_free) struct safe_view view = { .directory = sub->directory };
	AUTO(freep) char *remote = safe_view_text(&view, WORDS("remote"));
	AUTO(freep) char *head = revision_commit(&view, "HEAD");
	AUTO(strv_free) struct strv refs = { 0 };
	const char *from = copy->repo.common_dir;

	if (!remote || !streq_ptr(safe_view_setting(&view, "remote.%s.url", remote), from))
		return 0;
	if (safe_view_lines(&view, NULL, WORDS("for-each-ref", "--format=%(refname)", LOCAL_REFS),
	                    &refs, err) ||
	    git_run(&request, WORDS("remote", "set-head", remote, "--delete"), err) < 0 ||
	    git_run(&request,
	            WORDS("fetch", "--quiet", "--prune", "--no-recurse-submodules", "--no-auto-gc",
	                  "--", from, "+refs/remotes/*:refs/remotes/*"),
	            err) < 0)
		return -1;
	if (head && git_run(&request, WORDS("update-ref", "--no-deref", "HEAD", head), err) < 0)
		return -1;
	for (size_t i = 0; i < refs.count; i++)
		if (git_run(&request, WORDS("update-ref", "-d", refs.items[i]), err) < 0)
			return -1;
	AUTO(freep) char *branch = remotes_default_branch(copy, remote);
	if (branch && git_run(&request, WORDS("remote", "set-head", remote, "--", branch), err) < 0)
		return -1;
	return git_run(&request, WORDS("remote", "set-url", "--", remote, url), err);
}

/* Clone the submodule from the main checkout's copy of it. Returns 1 if it is now checked out, -1
 * on failure, or 0 if its server has to be tried; a clone that lacks only the commit may then be
 * left. */
static int clone_from_main(const struct submodules_job *job, const struct submodule *sub,
                           const char *url, struct error *err)
{
	AUTO(freep)
	char *path = xasprintf("%s%s", job->main_root, sub->directory + strlen(job->worktree));
	AUTO(safe_view_free) struct safe_view copy = { .directory = path };
	AUTO(repo_layout_free) struct repo_layout clone = { 0 };

	/* A clone of a partial clone would lack objects, and not know where to get them. */
	if (safe_view_open(&copy, err) < 0 || !streq_ptr(copy.repo.top, path) ||
	    safe_view_is_partial_clone(&copy))
		return 0;
	AUTO(freep) char *from = xasprintf("%s.url=%s", sub->section, copy.repo.common_dir);
	/* git refuses local paths because .gitmodules could name any. kolu chose this one. */
	int rc = run_in_parent(job, sub,
	                       WORDS("-c", from, "-c", "protocol.file.allow=always", "submodule",
	                             "--quiet", "update", "--no-fetch", "--no-recommend-shallow",
	                             "--", sub->pathspec),
	                       err);
	if (repo_layout_is_top(sub->directory, &clone) &&
	    retarget_clone(job, sub, &copy, url, err) < 0)
		return -1;
	return rc == 0;
}

/* A clone may rightly take minutes, so a short request first checks that the server answers. */
static int clone_from_server(struct submodules_job *job, const struct submodule *sub,
                             const char *url, struct error *err)
{
	AUTO(strv_free) struct strv env = strv_copy(job->request.env);
	struct child_request probe = request_in(job, sub->parent->directory);

	env_set(&env, "GIT_PROTOCOL_FROM_USER", "0"); /* as `git submodule` sets it */
	probe.env = &env;
	probe.timeout_ms = remote_fetch_timeout_ms();
	if (!job->timeout.kind && git_run(&probe, WORDS("ls-remote", "--", url, "HEAD"), err) < 0 &&
	    err->kind == ERR_GIT_TIMEOUT)
		job->timeout = *err;
	*err = job->timeout;
	if (err->kind)
		return -1;
	return run_in_parent(job, sub, WORDS("submodule", "--quiet", "update", "--", sub->pathspec),
	                     err);
}

/* A clone without its checkout would show every file as deleted. git keeps the objects. */
static void leave_empty(const struct submodule *sub)
{
	AUTO(freep) char *link = xasprintf("%s/.git", sub->directory);
	AUTO(strv_free) struct strv names = { 0 };

	if (file_list(sub->directory, &names) == 0 && names.count == 1)
		unlink(link);
}

/* As gitsubmodules(7) defines it, except that a submodule without any setting is active too. */
static bool is_active(const struct submodule *sub)
{
	AUTO(freep) char *active = setting(sub, "--type=bool", "active");
	AUTO(strv_free) struct strv patterns = { 0 }, matches = { 0 };

	if (active)
		return streq(active, "true");
	if (safe_view_lines(sub->parent, NULL,
	                    WORDS("config", "-z", "--get-all", "submodule.active"), &patterns,
	                    NULL))
		return true;
	safe_view_lines(sub->parent, &(struct safe_view_options){ .args = &patterns },
	                WORDS("ls-files", "-z", "--"), &matches, NULL);
	return strv_has(&matches, path_below(sub->directory, sub->parent->directory));
}

static int check_out_one(struct submodules_job *job, const struct submodule *sub, struct error *err)
{
	struct child_request request = request_in(job, sub->parent->directory);

	if (git_run_config(&request, WORDS("submodule", "--quiet", "init", "--", sub->pathspec),
	                   err) < 0)
		return -1;
	AUTO(freep) char *url = setting(sub, "--no-type", "url");
	AUTO(freep) char *mode = setting(sub, "--no-type", "update");
	if (!url || streq_ptr(mode, "none"))
		return 0;
	int done = clone_from_main(job, sub, url, err);
	if (done > 0 || (!done && clone_from_server(job, sub, url, err) == 0))
		return 0;
	leave_empty(sub);
	return -1;
}

static void check_out_all(struct submodules_job *job, const char *parent)
{
	AUTO(buf_free) struct buf gitmodules = { 0 }, index = { 0 };
	AUTO(safe_view_free) struct safe_view view = { .directory = parent };
	struct child_request request = request_in(job, parent);
	struct index_entry entry;
	struct error err;

	if (!path_exists(parent, ".gitmodules"))
		return;
	int status = git_run_output(&request,
	                            WORDS("config", "--null", "--file", ".gitmodules",
	                                  "--get-regexp", "^submodule\\..*\\.path$"),
	                            &gitmodules, &err);
	if ((status && status != 1) ||
	    git_run_output(&request, PORCELAIN_LIST_INDEX, &index, &err)) {
		strv_take(job->warnings,
		          xasprintf("the submodules of %s are empty (%s)", parent, err.message));
		return;
	}
	for (struct bytes rest = buf_bytes(&index); porcelain_index_entry(&rest, &entry);) {
		if (!entry.is_submodule || entry.skips_worktree)
			continue;
		AUTO(freep)
		char *section = porcelain_submodule_section(buf_bytes(&gitmodules), entry.path);
		AUTO(freep) char *directory = xasprintf("%s/%s", parent, entry.path);
		AUTO(freep) char *pathspec = xasprintf(":(literal)%s", entry.path);
		struct submodule sub = { &view, pathspec, directory, section };

		if (section && is_active(&sub) && check_out_one(job, &sub, &err) < 0)
			strv_take(
			        job->warnings,
			        xasprintf("the submodule %s was not checked out (%s); `git "
			                  "submodule update --init --recursive` there tries again",
			                  path_below(directory, job->worktree), err.message));
		else if (path_exists(directory, ".git"))
			check_out_all(job, directory);
	}
}

void worktree_add_submodules(const struct child_request *request, const char *worktree,
                             const char *main_root, struct strv *warnings)
{
	struct submodules_job job = { *request, worktree, main_root,
		                      clock_now_ms() + WORKTREE_CHECKOUT_MS, .warnings = warnings };

	check_out_all(&job, worktree);
}

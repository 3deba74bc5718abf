#include "padi/git/submodules.h"

#include <unistd.h>

#include "padi/base/text.h"
#include "padi/git/fetch.h"
#include "padi/git/index_entry.h"
#include "padi/git/porcelain.h"
#include "padi/git/worktree.h"
#include "proto/lib/clock.h"
#include "proto/lib/file.h"

struct filling {
	struct child_request how;
	const char *worktree, *source;
	int64_t deadline_ms;
	struct error silence; /* set once a server has not answered; no other is then tried */
	struct strv *warnings;
};

struct submodule {
	const char *parent, *pathspec; /* the checkout that has it, and where in that */
	const char *directory;
	const char *section; /* of its settings: submodule.NAME */
};

static struct child_request in(const struct filling *f, const char *directory)
{
	struct child_request how = f->how;

	how.directory = directory;
	how.timeout_ms = MAX(f->deadline_ms - clock_now_ms(), 1);
	return how;
}

static int run(const struct filling *f, const char *directory, const char *const *words,
               struct error *err)
{
	struct child_request how = in(f, directory);

	return repository_run(&how, words, err);
}

static char *setting(const struct filling *f, const struct submodule *s, const char *type,
                     const char *key)
{
	AUTO(freep) char *name = xasprintf("%s.%s", s->section, key);
	struct child_request how = in(f, s->parent);

	return git_ask(&how, WORDS("config", type, "--get", name));
}

static int update(const struct filling *f, const struct submodule *s, struct error *err)
{
	return run(f, s->parent, WORDS("submodule", "--quiet", "update", "--", s->pathspec), err);
}

/* Make a clone of the copy look like a clone of url: with the copy's remote branches, and not with
 * its local ones, which would pass for pushed. */
static int disown_copy(const struct filling *f, const struct submodule *s, struct git_view *copy,
                       const char *url, struct error *err)
{
	struct child_request how = in(f, s->directory);
	AUTO(git_view_free) struct git_view view = { .directory = s->directory };
	AUTO(freep) char *remote = git_view_ask(&view, WORDS("remote"));
	AUTO(freep) char *head = repository_commit(&view, "HEAD");
	AUTO(strv_free) struct strv refs = { 0 };
	const char *from = copy->layout.common_dir;

	if (!remote || !same_text(remotes_setting(&view, remote, "url"), from))
		return 0;
	if (repository_lines(&view, WORDS("for-each-ref", "--format=%(refname)", LOCAL_REFS), &refs,
	                     err) < 0 ||
	    repository_run(&how, WORDS("remote", "set-head", remote, "--delete"), err) < 0 ||
	    repository_run(&how,
	                   WORDS("fetch", "--quiet", "--prune", "--no-recurse-submodules",
	                         "--no-auto-gc", "--", from, "+refs/remotes/*:refs/remotes/*"),
	                   err) < 0)
		return -1;
	if (head && repository_run(&how, WORDS("update-ref", "--no-deref", "HEAD", head), err) < 0)
		return -1;
	for (size_t i = 0; i < refs.count; i++)
		if (repository_run(&how, WORDS("update-ref", "-d", refs.items[i]), err) < 0)
			return -1;
	AUTO(freep) char *branch = remotes_default_branch(copy, remote);
	if (branch &&
	    repository_run(&how, WORDS("remote", "set-head", remote, "--", branch), err) < 0)
		return -1;
	return repository_run(&how, WORDS("remote", "set-url", "--", remote, url), err);
}

/* Returns whether that has checked it out. Otherwise it may have left a clone that lacks only the
 * commit. */
static int clone_copy(const struct filling *f, const struct submodule *s, const char *url,
                      struct error *err)
{
	AUTO(freep) char *path = xasprintf("%s%s", f->source, s->directory + strlen(f->worktree));
	AUTO(git_view_free) struct git_view copy = { .directory = path };
	AUTO(layout_free) struct layout made = { 0 };

	/* A clone of a partial clone would lack objects, and not know where to get them. */
	if (git_view_open(&copy, err) < 0 || !same_text(copy.layout.top, path) ||
	    git_view_is_partial_clone(&copy))
		return false;
	AUTO(freep) char *from = xasprintf("%s.url=%s", s->section, copy.layout.common_dir);
	/* git refuses local paths because .gitmodules could name any. This one is our choice. */
	bool done =
	        run(f, s->parent,
	            WORDS("-c", from, "-c", "protocol.file.allow=always", "submodule", "--quiet",
	                  "update", "--no-fetch", "--no-recommend-shallow", "--", s->pathspec),
	            err) == 0;
	if (repository_is_at(s->directory, &made) && disown_copy(f, s, &copy, url, err) < 0)
		return -1;
	return done;
}

/* A clone may rightly take minutes, so a server that does not answer is found out first. */
static int check_answers(struct filling *f, const struct submodule *s, const char *url,
                         struct error *err)
{
	AUTO(strv_free) struct strv env = strv_copy(f->how.env);
	struct child_request how = in(f, s->parent);

	env_set(&env, "GIT_PROTOCOL_FROM_USER", "0"); /* as `git submodule` sets it */
	how.env = &env;
	how.timeout_ms = fetch_timeout_ms();
	if (!f->silence.kind &&
	    repository_run(&how, WORDS("ls-remote", "--", url, "HEAD"), err) < 0 &&
	    err->kind == ERR_GIT_TIMEOUT)
		f->silence = *err;
	*err = f->silence;
	return err->kind ? -1 : 0;
}

/* A clone without its checkout would show every file as deleted. git keeps the objects. */
static void leave_empty(const struct submodule *s)
{
	AUTO(freep) char *link = xasprintf("%s/.git", s->directory);
	AUTO(strv_free) struct strv names = { 0 };

	if (file_list(s->directory, &names) == 0 && names.count == 1)
		unlink(link);
}

/* As gitsubmodules(7) has it, except that one which nothing is said of is wanted too. */
static bool is_wanted(const struct filling *f, const struct submodule *s)
{
	AUTO(freep) char *active = setting(f, s, "--type=bool", "active");
	struct child_request how = in(f, s->parent);

	if (active)
		return streq(active, "true");
	AUTO(child_result_free) struct child_result patterns = { 0 }, matches = { 0 };
	AUTO(strv_free) struct strv words = { 0 };
	struct error ignored;
	if (git_read(&how, WORDS("config", "--null", "--get-all", "submodule.active"), &patterns,
	             &ignored))
		return true;
	strv_add_all(&words, (char *const *)WORDS("ls-files", "-z", "--"));
	struct bytes rest = buf_bytes(&patterns.out);
	for (const char *pattern; (pattern = porcelain_field(&rest));)
		strv_add(&words, pattern);
	git_read(&how, (const char *const *)words.items, &matches, &ignored);
	rest = buf_bytes(&matches.out);
	for (const char *path; (path = porcelain_field(&rest));)
		if (streq(path, path_below(s->directory, s->parent)))
			return true;
	return false;
}

static int fill_one(struct filling *f, const struct submodule *s, struct error *err)
{
	struct child_request how = in(f, s->parent);

	if (repository_configure(&how, WORDS("submodule", "--quiet", "init", "--", s->pathspec),
	                         err) < 0)
		return -1;
	AUTO(freep) char *url = setting(f, s, "--no-type", "url");
	AUTO(freep) char *mode = setting(f, s, "--no-type", "update");
	if (!url || same_text(mode, "none"))
		return 0;
	int done = clone_copy(f, s, url, err);
	if (done > 0 || (!done && check_answers(f, s, url, err) == 0 && update(f, s, err) == 0))
		return 0;
	leave_empty(s);
	return -1;
}

/* modules has "submodule.NAME.path", a line end and the path, for each. */
static char *section_of(struct bytes modules, const char *path)
{
	for (const char *entry; (entry = porcelain_field(&modules));) {
		const char *end = strchr(entry, '\n');

		if (end && streq(end + 1, path))
			return xstrndup(entry, (size_t)(end - entry) - strlen(".path"));
	}
	return NULL;
}

static void fill_all(struct filling *f, const char *parent)
{
	AUTO(child_result_free) struct child_result modules = { 0 }, index = { 0 };
	struct child_request how = in(f, parent);
	struct index_entry entry;
	struct error err;

	if (!layout_has(parent, ".gitmodules"))
		return;
	int status = git_run(&how,
	                     WORDS("config", "--null", "--file", ".gitmodules", "--get-regexp",
	                           "^submodule\\..*\\.path$"),
	                     &modules, &err);
	if ((status && status != 1) || git_run(&how, INDEX_LISTING, &index, &err)) {
		strv_take(f->warnings,
		          xasprintf("the submodules of %s are empty (%s)", parent, err.message));
		return;
	}
	for (struct bytes rest = buf_bytes(&index.out); index_entry_take(&rest, &entry);) {
		if (!entry.is_submodule || entry.skips_worktree)
			continue;
		AUTO(freep) char *section = section_of(buf_bytes(&modules.out), entry.path);
		AUTO(freep) char *directory = xasprintf("%s/%s", parent, entry.path);
		AUTO(freep) char *pathspec = xasprintf(":(literal)%s", entry.path);
		struct submodule s = { parent, pathspec, directory, section };

		if (section && is_wanted(f, &s) && fill_one(f, &s, &err) < 0)
			strv_take(
			        f->warnings,
			        xasprintf(
			                "the submodule %s was not checked out (%s); `git submodule "
			                "update --init --recursive` there tries again",
			                path_below(directory, f->worktree), err.message));
		else if (layout_has(directory, ".git"))
			fill_all(f, directory);
	}
}

void submodules_fill(const struct child_request *how, const char *worktree, const char *source,
                     struct strv *warnings)
{
	struct filling f = { *how, worktree, source, clock_now_ms() + WORKTREE_CHECKOUT_MS,
		             .warnings = warnings };

	fill_all(&f, worktree);
}

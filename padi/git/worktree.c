/* The branch is made first, with the terminal's id in its reflog. That one atomic step both refuses
 * a rival and lets a retry know its own work. */
#include "padi/git/worktree.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "padi/base/command_line.h"
#include "padi/base/path_queue.h"
#include "padi/git/start_report.h"
#include "padi/git/submodules.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/verbs/worktree_name.h"

enum { LOCK_POLL_US = 20000, CLOCK_TICK_US = 10000 };

struct making {
	char *repo, *name, *base, *terminal, *ref;
	struct strv env;
	mode_t umask;
	int64_t asked_ms;
	struct child_request how;
	struct layout layout;
	struct git_view view;
	struct start_point start;
	struct strv warnings;
	char *path;
	struct worktree_made made;
	worktree_done *done;
	void *context;
};

/* If so, m->start becomes what the first try chose. */
static bool adopt_branch(struct making *m)
{
	AUTO(freep) char *mark = repository_branch_mark(&m->view, m->name);

	if (!mark || !starts_with(mark, m->terminal))
		return false;
	const char *from = strstr(mark, " from ");
	start_point_free(&m->start);
	m->start = (struct start_point){ repository_commit(&m->view, m->ref),
		                         xstrdup(from ? from + strlen(" from ") : m->ref) };
	return m->start.commit;
}

static int refuse_worktree(const struct making *m, struct error *err)
{
	AUTO(freep)
	char *enter = command_quote_words(WORDS("kolu", "create", "--toplevel", "--cwd", m->path));

	return FAIL(err, ERR_WORKTREE_EXISTS,
	            "the worktree '%s' already exists; `%s` opens a terminal in it, or pick "
	            "another name",
	            m->name, enter);
}

static int refuse_branch(const struct making *m, struct error *err)
{
	if (layout_has(m->path, ".git"))
		return refuse_worktree(m, err);
	return FAIL(err, ERR_WORKTREE_EXISTS,
	            "the branch '%s' already exists in %s; pick another name", m->name,
	            m->layout.main_root);
}

static int claim_branch(struct making *m, struct error *err)
{
	AUTO(child_result_free) struct child_result result = { 0 };
	int status =
	        git_run(&m->how, WORDS("show-ref", "--quiet", "--verify", m->ref), &result, err);

	if (status == 0)
		return adopt_branch(m) ? 0 : refuse_branch(m, err);
	if (status != 1)
		return -1;
	if (layout_has(m->path, ".git"))
		return refuse_worktree(m, err);
	if (layout_has("", m->path))
		return FAIL(err, ERR_WORKTREE_EXISTS, "%s already exists; pick another name",
		            m->path);

	struct network network = { &m->how, &m->view, m->asked_ms };
	if (start_point_find(&network, m->name, m->base, &m->start, &m->warnings, err) < 0)
		return -1;
	AUTO(freep) char *mark = xasprintf(BRANCH_MARK "%s from %s", m->terminal, m->start.ref);
	if (git_run(&m->how,
	            WORDS("update-ref", "--create-reflog", "-m", mark, m->ref, m->start.commit, ""),
	            &result, err) == 0 ||
	    adopt_branch(m))
		return 0;
	AUTO(freep) char *rivals = repository_commit(&m->view, m->ref);
	return rivals ? refuse_branch(m, err) : -1;
}

/* If the branch starts at a remote's branch of the same name, make that its upstream. Returns
 * whether it is. */
static bool track_namesake(struct making *m)
{
	AUTO(strv_free) struct strv remotes = { 0 };
	const char *branch = "";
	struct error err;

	if (!starts_with(m->start.ref, REMOTE_REFS))
		return false;
	remotes_list(&m->view, &remotes);
	const char *remote = remotes_split(&remotes, m->start.ref + strlen(REMOTE_REFS), &branch);
	if (!streq(branch, m->name))
		return false;

	AUTO(freep) char *remote_key = xasprintf("branch.%s.remote", m->name);
	AUTO(freep) char *merge_key = xasprintf("branch.%s.merge", m->name);
	int rc = repository_configure(&m->how, WORDS("config", "--", remote_key, remote), &err);
	if (rc == 0)
		rc = repository_configure(&m->how, WORDS("config", "--", merge_key, m->ref), &err);
	/* A single-branch or bare clone does not fetch it yet. With a pattern, later fetches do not
	 * fail once the remote has deleted it. */
	AUTO(freep)
	char *upstream = git_ask(&m->how, WORDS("for-each-ref", "--format=%(upstream)", m->ref));
	AUTO(freep) char *pattern = xasprintf("%s*", m->name);
	if (rc == 0 && !upstream)
		rc = repository_configure(
		        &m->how, WORDS("remote", "set-branches", "--add", "--", remote, pattern),
		        &err);
	if (rc < 0)
		strv_take(&m->warnings, xasprintf("the branch has no upstream (%s)", err.message));
	return rc == 0;
}

/* Like mkdir -p, with the caller's umask in place of padi's. */
static int make_directories(const char *path, mode_t mask)
{
	if (mkdir(path, 0700) == 0)
		return chmod(path, 0777 & ~mask);
	if (errno != ENOENT)
		return errno == EEXIST ? 0 : -1;
	AUTO(freep) char *parent = xstrndup(path, (size_t)(strrchr(path, '/') - path));
	if (!*parent || make_directories(parent, mask) < 0)
		return -1;
	return mkdir(path, 0700) == 0 ? chmod(path, 0777 & ~mask) : errno == EEXIST ? 0 : -1;
}

/* In info/exclude, which is no part of any commit. */
static int exclude_folder(const struct making *m, struct error *err)
{
	static const char LINE[] = "\n/" WORKTREES_FOLDER "\n";
	AUTO(freep) char *info = xasprintf("%s/info", m->layout.common_dir);
	AUTO(freep) char *path = xasprintf("%s/exclude", info);
	AUTO(buf_free) struct buf text = { 0 };
	bool is_new = !layout_has(info, "exclude");

	make_directories(info, m->umask);
	AUTO(closep) int fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
	if (fd < 0)
		return FAIL_SYSTEM(err, "cannot open %s", path);
	if (is_new)
		fchmod(fd, 0666 & ~m->umask);
	flock(fd, LOCK_EX);
	buf_byte(&text, '\n');
	int rc = fd_read_all(fd, GIT_OUTPUT_MAX, &text);
	if (rc == 0 && !strstr(buf_str(&text), LINE))
		rc = fd_write_all(fd, bytes_of(LINE + (text.ptr[text.len - 1] == '\n')));
	errno = -rc;
	return rc < 0 ? FAIL_SYSTEM(err, "cannot add to %s", path) : 0;
}

/* Returns the worktree's directory, locked. git holds the lock as its standard input, which hooks
 * do not inherit, so a git that has outlived the last padi is waited for. */
static int lock_directory(const struct making *m, struct error *err)
{
	for (int64_t deadline_ms = clock_now_ms() + WORKTREE_CHECKOUT_MS;
	     clock_now_ms() < deadline_ms; usleep(LOCK_POLL_US)) {
		if (make_directories(m->path, m->umask) < 0)
			return FAIL_SYSTEM(err, "cannot make %s", m->path);
		AUTO(closep) int fd = open(m->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		if (fd < 0)
			return FAIL_SYSTEM(err, "cannot open %s", m->path);
		if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
			return fd_take(&fd);
	}
	return FAIL(err, ERR_GIT_TIMEOUT, "an earlier git is still making %s", m->path);
}

static enum checkout {
	CHECKOUT_NONE,
	CHECKOUT_CUT_SHORT,
	CHECKOUT_WHOLE
} checkout_at(const char *path)
{
	AUTO(layout_free) struct layout l = { 0 };

	if (!layout_has(path, ".git"))
		return CHECKOUT_NONE;
	if (layout_find(path, NULL, NULL, &l) < 0)
		return CHECKOUT_CUT_SHORT;
	return layout_has(l.git_dir, "locked") && !layout_has(l.git_dir, "index")
	               ? CHECKOUT_CUT_SHORT
	               : CHECKOUT_WHOLE;
}

static int add_worktree(struct making *m, struct error *err)
{
	AUTO(child_result_free) struct child_result result = { 0 };
	AUTO(closep) int directory = lock_directory(m, err);
	struct child_request how = m->how;
	int status = 0;

	if (directory < 0)
		return -1;
	how.input = &directory;
	how.timeout_ms = WORKTREE_CHECKOUT_MS;
	if (checkout_at(m->path) == CHECKOUT_CUT_SHORT)
		git_run(&how, WORDS("worktree", "remove", "--force", "--force", m->path), &result,
		        err);
	if (checkout_at(m->path) != CHECKOUT_WHOLE)
		status = git_run(&how, WORDS("worktree", "add", "--quiet", m->path, m->name),
		                 &result, err);
	return status ? -1 : 0;
}

/* The last files of a checkout have the same time as its index, so only their filter can tell that
 * they are unchanged, and a view may not run it. `git status` does, and writes a later index. */
static void refresh_index(const struct making *m)
{
	struct child_request how = m->how;
	struct error ignored;

	how.directory = m->path;
	usleep(CLOCK_TICK_US);
	repository_run(&how, WORDS("status", "--porcelain", "--untracked-files=no"), &ignored);
}

/* Without its worktree the branch would only stand in the way of the next try. git keeps one that
 * is checked out. */
static void give_up_branch(const struct making *m)
{
	struct error ignored;

	repository_run(&m->how, WORDS("branch", "--quiet", "-D", m->name), &ignored);
	rmdir(m->path);
}

static void report(struct making *m, bool is_upstream)
{
	AUTO(buf_free) struct buf warning = { 0 };

	start_report(&m->view, &m->start, is_upstream, &m->made.report);
	for (size_t i = 0; i < m->warnings.count; i++)
		buf_printf(&warning, "%s%s", i ? "; " : "", m->warnings.items[i]);
	if (warning.len)
		pack_text(&m->made.report, "warning", buf_bytes(&warning));
}

static int make(struct making *m, struct error *err)
{
	if (worktree_name_check(m->name, err) < 0 || repository_find(m->repo, &m->layout, err) < 0)
		return -1;
	m->view.directory = m->how.directory = layout_directory(&m->layout);
	m->path = xasprintf("%s/" WORKTREES_FOLDER "/%s", m->layout.main_root, m->name);
	if (git_view_open(&m->view, err) < 0 || claim_branch(m, err) < 0)
		return -1;
	bool is_upstream = track_namesake(m);
	int rc = exclude_folder(m, err) < 0 ? -1 : add_worktree(m, err);
	if (checkout_at(m->path) != CHECKOUT_WHOLE) {
		give_up_branch(m);
		return rc < 0 ? -1
		              : FAIL(err, ERR_GIT_FAILED, "%s is gone again; see its hooks",
		                     m->path);
	}
	m->made.path = m->path; /* even if its hook has failed */
	if (m->view.dropped_filters.count)
		refresh_index(m);
	AUTO(freep) char *real = realpath(m->path, NULL);
	submodules_fill(&m->how, real ? real : m->path, m->layout.main_root, &m->warnings);
	report(m, is_upstream);
	return rc;
}

/* The view has a folder to delete, which is no work for the event loop. */
static int make_and_close(void *context, struct error *err)
{
	struct making *m = context;
	int rc = make(m, err);

	git_view_free(&m->view);
	return rc;
}

static void on_made(void *context, const struct error *err)
{
	struct making *m = context;

	m->done(m->context, &m->made, err);
	free(m->repo);
	free(m->name);
	free(m->base);
	free(m->terminal);
	free(m->ref);
	free(m->path);
	pack_free(&m->made.report);
	start_point_free(&m->start);
	strv_free(&m->warnings);
	strv_free(&m->env);
	layout_free(&m->layout);
	free(m);
}

void worktree_create(const struct worktree_request *request, worktree_done *done, void *context)
{
	struct making *m = xcalloc(1, sizeof *m);

	*m = (struct making){
		.repo = xstrdup(request->repo),
		.name = xstrdup(request->name),
		.base = xstrdup(request->base),
		.terminal = xstrdup(request->terminal),
		.ref = xasprintf("refs/heads/%s", request->name),
		.umask = request->umask ? *request->umask : 022,
		.asked_ms = clock_now_ms(),
		.how = { .env = &m->env, .umask = &m->umask },
		.done = done,
		.context = context,
	};
	git_environment(request->env, &m->env);
	path_queue_run(m->repo, make_and_close, on_made, m);
}

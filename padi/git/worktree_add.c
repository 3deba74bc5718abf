/* The steps, each of which can be repeated if padi is killed and the client retries:
 *
 *   1. Choose the base (worktree_add_base.c) and create the branch, with the terminal's id in its
 *      reflog. That one atomic write refuses a concurrent request for the same name, and lets a
 *      retry recognise its own branch.
 *   2. Set the upstream, if the branch continues a remote's.
 *   3. Run `git worktree add`. If that leaves no worktree, delete the branch again.
 *   4. Check out the submodules (worktree_add_submodules.c).
 *   5. Say where the branch started (worktree_add_report.c). */
#include "padi/git/worktree_add.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "padi/base/cmdline_quoting.h"
#include "padi/base/path_queue.h"
#include "padi/git/worktree_add_report.h"
#include "padi/git/worktree_add_submodules.h"
#include "padi/git/worktree_list.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/verbs/worktree_name.h"

enum { LOCK_POLL_US = 20000, CLOCK_TICK_US = 10000 };

struct add_job {
	char *repo_path, *name, *base, *terminal, *ref, *path;
	struct strv env;
	mode_t umask;
	int64_t requested_ms;
	struct child_request request;
	struct repo_layout repo;
	struct safe_view view;
	struct start_point start;
	struct strv warnings;
	struct worktree_result result;
	worktree_add_done *done;
	void *context;
};

/* Whether an earlier try for this terminal made the branch. If so, this sets job->start. */
static bool adopt_branch(struct add_job *job)
{
	AUTO(freep) char *mark = worktree_branch_mark(&job->view, job->name);

	if (!mark || !starts_with(mark, job->terminal))
		return false;
	const char *from = strstr(mark, " from ");
	worktree_add_base_free(&job->start);
	job->start = (struct start_point){ revision_commit(&job->view, job->ref),
		                           xstrdup(from ? from + strlen(" from ") : job->ref) };
	return job->start.commit;
}

static int refuse_existing_worktree(const struct add_job *job, struct error *err)
{
	AUTO(freep)
	char *command =
	        cmdline_quote_words(WORDS("kolu", "create", "--toplevel", "--cwd", job->path));

	return FAIL(err, ERR_WORKTREE_EXISTS,
	            "the worktree '%s' already exists; `%s` opens a terminal in it, or pick "
	            "another name",
	            job->name, command);
}

static int refuse_existing_branch(const struct add_job *job, struct error *err)
{
	if (path_exists(job->path, ".git"))
		return refuse_existing_worktree(job, err);
	return FAIL(err, ERR_WORKTREE_EXISTS,
	            "the branch '%s' already exists in %s; pick another name", job->name,
	            job->repo.main_root);
}

static int create_branch(struct add_job *job, struct error *err)
{
	int status = git_run_output(&job->request,
	                            WORDS("show-ref", "--quiet", "--verify", job->ref), NULL, err);

	if (status == 0)
		return adopt_branch(job) ? 0 : refuse_existing_branch(job, err);
	if (status != 1)
		return -1;
	if (path_exists(job->path, ".git"))
		return refuse_existing_worktree(job, err);
	if (path_exists("", job->path))
		return FAIL(err, ERR_WORKTREE_EXISTS, "%s already exists; pick another name",
		            job->path);

	struct fetch_context fetch = { &job->request, &job->view, job->requested_ms };
	if (worktree_add_base_find(&fetch, job->name, job->base, &job->start, &job->warnings, err) <
	    0)
		return -1;
	AUTO(freep)
	char *mark = xasprintf(WORKTREE_BRANCH_MARK "%s from %s", job->terminal, job->start.ref);
	if (git_run(&job->request,
	            WORDS("update-ref", "--create-reflog", "-m", mark, job->ref, job->start.commit,
	                  ""),
	            err) == 0 ||
	    adopt_branch(job))
		return 0;
	AUTO(freep) char *created_by_another = revision_commit(&job->view, job->ref);
	return created_by_another ? refuse_existing_branch(job, err) : -1;
}

/* If the branch starts at a remote's branch of the same name, make that its upstream. Returns
 * whether this was done. */
static bool set_upstream(struct add_job *job)
{
	AUTO(strv_free) struct strv remotes = { 0 };
	const struct child_request *request = &job->request;
	const char *branch = "";
	struct error err;

	if (!starts_with(job->start.ref, REMOTE_REFS))
		return false;
	remotes_list(&job->view, &remotes);
	const char *remote = remotes_split(&remotes, revision_short_name(job->start.ref), &branch);
	if (!streq(branch, job->name))
		return false;

	AUTO(freep) char *remote_key = xasprintf("branch.%s.remote", job->name);
	AUTO(freep) char *merge_key = xasprintf("branch.%s.merge", job->name);
	int rc = git_run_config(request, WORDS("config", "--", remote_key, remote), &err);
	if (rc == 0)
		rc = git_run_config(request, WORDS("config", "--", merge_key, job->ref), &err);
	/* Only a new view has the new settings. */
	AUTO(safe_view_free) struct safe_view view = { .directory = request->directory };
	AUTO(freep)
	char *upstream =
	        safe_view_text(&view, WORDS("for-each-ref", "--format=%(upstream)", job->ref));
	/* A single-branch or bare clone has no refspec for the branch yet. Unlike an exact name, a
	 * pattern does not make later fetches fail once the remote has deleted the branch. */
	AUTO(freep) char *pattern = xasprintf("%s*", job->name);
	if (rc == 0 && !upstream)
		rc = git_run_config(request,
		                    WORDS("remote", "set-branches", "--add", "--", remote, pattern),
		                    &err);
	if (rc < 0)
		strv_take(&job->warnings,
		          xasprintf("the branch has no upstream (%s)", err.message));
	return rc == 0;
}

/* Like mkdir -p, with the caller's umask in place of padi's. */
static int make_directories(const char *path, mode_t mask)
{
	AUTO(freep) char *parent = path_parent(path);
	int rc = mkdir(path, 0700);

	if (rc < 0 && errno == ENOENT && *parent && make_directories(parent, mask) == 0)
		rc = mkdir(path, 0700);
	return rc == 0 ? chmod(path, 0777 & ~mask) : errno == EEXIST ? 0 : -1;
}

/* Make git ignore the worktrees' folder through info/exclude, which is not part of any commit. */
static int exclude_folder(const struct add_job *job, struct error *err)
{
	static const char LINE[] = "\n/" WORKTREE_FOLDER "\n";
	AUTO(freep) char *info = xasprintf("%s/info", job->repo.common_dir);
	AUTO(freep) char *path = xasprintf("%s/exclude", info);
	AUTO(buf_free) struct buf text = { 0 };
	bool is_new = !path_exists(info, "exclude");

	make_directories(info, job->umask);
	AUTO(closep) int fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
	if (fd < 0)
		return FAIL_SYSTEM(err, "cannot open %s", path);
	if (is_new)
		fchmod(fd, 0666 & ~job->umask);
	flock(fd, LOCK_EX);
	buf_byte(&text, '\n');
	int rc = fd_read_all(fd, GIT_RUN_OUTPUT_MAX, &text);
	if (rc == 0 && !strstr(buf_str(&text), LINE))
		rc = fd_write_all(fd, bytes_of(LINE + (text.ptr[text.len - 1] == '\n')));
	errno = -rc;
	return rc < 0 ? FAIL_SYSTEM(err, "cannot add to %s", path) : 0;
}

/* Returns a descriptor of the worktree's directory, locked. git gets it as its standard input,
 * which hooks do not inherit. So this also waits for a git that has outlived an earlier padi. */
static int lock_directory(const struct add_job *job, struct error *err)
{
	for (int64_t deadline_ms = clock_now_ms() + WORKTREE_CHECKOUT_MS;
	     clock_now_ms() < deadline_ms; usleep(LOCK_POLL_US)) {
		if (make_directories(job->path, job->umask) < 0)
			return FAIL_SYSTEM(err, "cannot make %s", job->path);
		AUTO(closep) int fd = open(job->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		if (fd < 0)
			return FAIL_SYSTEM(err, "cannot open %s", job->path);
		if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
			return fd_take(&fd);
	}
	return FAIL(err, ERR_GIT_TIMEOUT, "an earlier git is still making %s", job->path);
}

/* git keeps a new worktree locked until it has checked it out and written its index. */
static bool is_checked_out(const char *path)
{
	AUTO(repo_layout_free) struct repo_layout repo = { 0 };

	return path_exists(path, ".git") && repo_layout_search(path, NULL, NULL, &repo) == 0 &&
	       (!path_exists(repo.git_dir, "locked") || path_exists(repo.git_dir, "index"));
}

static int check_out(struct add_job *job, struct error *err)
{
	AUTO(closep) int directory = lock_directory(job, err);
	struct child_request request = job->request;

	if (directory < 0)
		return -1;
	if (is_checked_out(job->path))
		return 0;
	request.input = &directory;
	request.timeout_ms = WORKTREE_CHECKOUT_MS;
	if (path_exists(job->path, ".git")) /* an earlier try was interrupted */
		git_run(&request, WORDS("worktree", "remove", "--force", "--force", job->path),
		        NULL);
	return git_run(&request, WORDS("worktree", "add", "--quiet", job->path, job->name), err);
}

/* git rereads a file that is as new as the index, through its filter. A safe view may drop that
 * filter, and so call the file modified. The user's own `git status` writes a newer index. */
static void refresh_index(const struct add_job *job)
{
	struct child_request request = job->request;

	request.directory = job->path;
	usleep(CLOCK_TICK_US);
	git_run(&request, WORDS("status", "--porcelain", "--untracked-files=no"), NULL);
}

static void write_report(struct add_job *job, bool is_upstream)
{
	AUTO(buf_free) struct buf warning = { 0 };

	worktree_add_report(&job->view, &job->start, is_upstream, &job->result.report);
	for (size_t i = 0; i < job->warnings.count; i++)
		buf_printf(&warning, "%s%s", i ? "; " : "", job->warnings.items[i]);
	if (warning.len)
		pack_text(&job->result.report, "warning", buf_bytes(&warning));
}

static int run_steps(struct add_job *job, struct error *err)
{
	if (worktree_name_check(job->name, err) < 0 ||
	    repo_layout_find(job->repo_path, &job->repo, err) < 0)
		return -1;
	job->view.directory = job->request.directory = repo_layout_cwd(&job->repo);
	job->path = xasprintf("%s/" WORKTREE_FOLDER "/%s", job->repo.main_root, job->name);
	if (safe_view_open(&job->view, err) < 0 || create_branch(job, err) < 0)
		return -1;
	bool is_upstream = set_upstream(job);
	int rc = exclude_folder(job, err) < 0 ? -1 : check_out(job, err);
	if (!is_checked_out(job->path)) {
		/* The branch would block the next try. git keeps it if it is in use. */
		git_run(&job->request, WORDS("branch", "--quiet", "-D", job->name), NULL);
		rmdir(job->path);
		return rc < 0 ? -1
		              : FAIL(err, ERR_GIT_FAILED, "%s is gone again; see its hooks",
		                     job->path);
	}
	job->result.path = job->path; /* even if its hook has failed */
	if (job->view.dropped_filters.count)
		refresh_index(job);
	AUTO(freep) char *real = realpath(job->path, NULL);
	worktree_add_submodules(&job->request, real ? real : job->path, job->repo.main_root,
	                        &job->warnings);
	write_report(job, is_upstream);
	return rc;
}

static int run_job(void *context, struct error *err)
{
	struct add_job *job = context;
	int rc = run_steps(job, err);

	/* This deletes a folder, which must not be done on the event loop. */
	safe_view_free(&job->view);
	return rc;
}

static void on_done(void *context, const struct error *err)
{
	struct add_job *job = context;

	job->done(job->context, &job->result, err);
	free(job->repo_path);
	free(job->name);
	free(job->base);
	free(job->terminal);
	free(job->ref);
	free(job->path);
	pack_free(&job->result.report);
	worktree_add_base_free(&job->start);
	strv_free(&job->warnings);
	strv_free(&job->env);
	repo_layout_free(&job->repo);
	free(job);
}

void worktree_add(const struct worktree_request *request, worktree_add_done *done, void *context)
{
	struct add_job *job = xcalloc(1, sizeof *job);

	*job = (struct add_job){
		.repo_path = xstrdup(request->repo),
		.name = xstrdup(request->name),
		.base = xstrdup(request->base),
		.terminal = xstrdup(request->terminal),
		.ref = xasprintf(LOCAL_REFS "%s", request->name),
		.umask = request->umask ? *request->umask : 022,
		.requested_ms = clock_now_ms(),
		.request = { .env = &job->env, .umask = &job->umask },
		.done = done,
		.context = context,
	};
	git_run_environment(request->env, &job->env);
	path_queue_run(job->repo_path, run_job, on_done, job);
}

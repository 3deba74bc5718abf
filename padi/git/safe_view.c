#include "padi/git/safe_view.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "padi/git/config_allowlist.h"
#include "padi/git/porcelain.h"
#include "proto/lib/fd.h"
#include "proto/lib/file.h"

/* The commands that may be run. To compare a submodule's files git would start another git there,
 * with the submodule's own config, so the commands that compare files are told not to. */
static const char PLAIN_COMMANDS[] = "cat-file check-attr check-ignore config for-each-ref "
                                     "hash-object ls-files ls-tree merge-base remote rev-list "
                                     "rev-parse show-ref symbolic-ref";
static const struct {
	const char *name, *options[4];
} COMMANDS_WITH_OPTIONS[] = {
	{ "status", { "--ignore-submodules=dirty" } },
	{ "diff-index", { "--ignore-submodules=dirty", "--no-ext-diff", "--no-textconv" } },
	{ "diff-tree", { "--no-ext-diff", "--no-textconv" } },
	{ "log", { "--no-show-signature", "--no-ext-diff", "--no-textconv" } },
};

/* What git reads in a common directory, apart from the config and the hooks. */
static const char *const LINKED[] = { "HEAD", "info",     "logs",    "objects",  "packed-refs",
	                              "refs", "reftable", "shallow", "worktrees" };

/* A relative entry in one of these would find a program or a library in the checkout. */
static const char *const SEARCH_PATHS[] = { "PATH",     "LD_LIBRARY_PATH", "PYTHONPATH",
	                                    "PERL5LIB", "RUBYLIB",         "NODE_PATH" };

static const char FOLDER_PREFIX[] = "git-view-";
static char *parents[2];

void safe_view_init(const char *machine, const char *sockets)
{
	AUTO(freep) char *real_machine = realpath(machine, NULL);
	AUTO(freep) char *real_sockets = realpath(sockets, NULL);

	parents[0] = xasprintf("%s/git", real_machine ? real_machine : machine);
	parents[1] = xstrdup(real_sockets ? real_sockets : sockets);
	for (size_t i = 0; i < COUNT(parents); i++) {
		AUTO(strv_free) struct strv names = { 0 };

		file_list(parents[i], &names);
		for (size_t n = 0; n < names.count; n++) {
			AUTO(freep) char *path = xasprintf("%s/%s", parents[i], names.items[n]);

			if (starts_with(names.items[n], FOLDER_PREFIX))
				file_remove_tree(path);
		}
	}
}

bool safe_view_is_parent_folder(const char *folder)
{
	return streq_ptr(folder, parents[0]) || streq_ptr(folder, parents[1]);
}

static void close_view(struct safe_view *view)
{
	if (view->folder)
		file_remove_tree(view->folder);
	text_set(&view->folder, NULL);
	repo_layout_free(&view->repo);
	buf_free(&view->settings);
	strv_free(&view->dropped_filters);
	strv_free(&view->env);
}

void safe_view_free(struct safe_view *view)
{
	for (struct safe_view *child; (child = view->first_child);) {
		view->first_child = child->next_sibling;
		safe_view_free(child);
		free(child);
	}
	strv_free(&view->submodules);
	view->submodules_listed = false;
	close_view(view);
}

struct safe_view *safe_view_of_submodule(struct safe_view *parent, const char *directory)
{
	struct safe_view *view = parent->first_child;
	size_t size = strlen(directory) + 1;

	while (view && !streq(view->directory, directory))
		view = view->next_sibling;
	if (view)
		return view;
	view = xcalloc(1, sizeof *view + size);
	view->directory = memcpy(view + 1, directory, size);
	view->skips_owner_check = true;
	view->next_sibling = parent->first_child;
	return parent->first_child = view;
}

/* An empty list would also mean the current directory, so /dev/null stands in for one. */
static void drop_relative_entries(struct strv *env, const char *name)
{
	AUTO(buf_free) struct buf kept = { 0 };
	const char *list = env_get(env, name);

	if (!list)
		return;
	for (size_t len; *list; list += len + (list[len] == ':')) {
		len = strcspn(list, ":");
		if (*list == '/')
			buf_printf(&kept, "%s%.*s", kept.len ? ":" : "", (int)len, list);
	}
	env_set(env, name, kept.len ? buf_str(&kept) : "/dev/null");
}

static void read_only_environment(struct strv *env)
{
	git_run_environment(NULL, env);
	for (size_t i = 0; i < COUNT(SEARCH_PATHS); i++)
		drop_relative_entries(env, SEARCH_PATHS[i]);
	/* A user's filter such as `python -m nbstripout` runs in the checkout, and must not import
	 * from it. */
	env_set(env, "PYTHONSAFEPATH", "1");
	env_set(env, "GIT_OPTIONAL_LOCKS", "0");
	env_set(env, "GIT_ALLOW_PROTOCOL", "");
	env_set(env, "GIT_NO_LAZY_FETCH", "1");
}

/* git finds the repository itself here, and so applies safe.directory and safe.bareRepository. */
static int read_settings(struct safe_view *view, struct error *err)
{
	struct child_request request = { .directory = repo_layout_cwd(&view->repo),
		                         .env = &view->env };
	struct config_entry entry;

	if (view->skips_owner_check)
		env_set(&view->env, "GIT_DIR", view->repo.git_dir);
	/* A removed submodule's config still names its checkout, which git would fail to enter. */
	if (view->skips_owner_check && !view->repo.top)
		env_set(&view->env, "GIT_WORK_TREE", view->repo.git_dir);
	if (git_run_raw(&request, NULL, WORDS("config", "--list", "--show-scope", "-z"),
	                &view->settings, err))
		return -1;
	for (struct bytes rest = buf_bytes(&view->settings); porcelain_config_entry(&rest, &entry);)
		if (entry.from_repository)
			return 0;
	/* `git config` silently skips a repository that git refuses. rev-parse says why. */
	return git_run_raw(&request, NULL, WORDS("rev-parse", "--git-dir"), NULL, err) ? -1 : 0;
}

static int fill_folder(const char *folder, const char *common_dir, struct bytes config)
{
	AUTO(closep) int at = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO(closep) int fd = openat(at, "config", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return -errno;
	for (size_t i = 0; i < COUNT(LINKED); i++) {
		AUTO(freep) char *target = xasprintf("%s/%s", common_dir, LINKED[i]);

		if (symlinkat(target, at, LINKED[i]) < 0)
			return -errno;
	}
	return fd_write_all(fd, config);
}

static int make_folder(struct safe_view *view, struct bytes config, struct error *err)
{
	int rc = -ENOENT;

	if (parents[0])
		mkdir(parents[0], 0700);
	for (size_t i = 0; i < COUNT(parents) && parents[i]; i++) {
		AUTO(freep) char *folder = xasprintf("%s/%sXXXXXX", parents[i], FOLDER_PREFIX);

		if (!mkdtemp(folder)) {
			rc = -errno;
			continue;
		}
		rc = fill_folder(folder, view->repo.common_dir, config);
		if (rc == 0) {
			view->folder = xstrdup(folder);
			return 0;
		}
		file_remove_tree(folder);
	}
	errno = -rc;
	return FAIL_SYSTEM(err, "cannot make a temporary folder for reading %s", view->directory);
}

static int open_view(struct safe_view *view, struct error *err)
{
	AUTO(buf_free) struct buf config = { 0 };

	if (repo_layout_search(view->directory, NULL, NULL, &view->repo) < 0)
		return FAIL(err, ERR_GIT_FAILED, "%s is not in a git repository", view->directory);
	read_only_environment(&view->env);
	if (read_settings(view, err) < 0 ||
	    config_allowlist_apply(buf_bytes(&view->settings), &config, &view->dropped_filters,
	                           err) < 0 ||
	    make_folder(view, buf_bytes(&config), err) < 0)
		return -1;
	env_set(&view->env, "GIT_DIR", view->repo.git_dir);
	env_set(&view->env, "GIT_COMMON_DIR", view->folder);
	if (view->repo.top)
		env_set(&view->env, "GIT_WORK_TREE", view->repo.top);
	return 0;
}

int safe_view_open(struct safe_view *view, struct error *err)
{
	struct error ignored;

	if (view->folder || open_view(view, err ? err : &ignored) == 0)
		return 0;
	close_view(view);
	return -1;
}

/* Fill *out with the whole command, including the options that make it safe, or refuse it. */
static int build_command(const char *const *words, const struct safe_view_options *options,
                         struct strv *out, struct error *err)
{
	bool allowed = word_in(*words, PLAIN_COMMANDS) ||
	               (streq(*words, "worktree") && streq_ptr(words[1], "list")) ||
	               (streq(*words, "branch") && streq_ptr(words[1], "--show-current"));

	strv_add(out, *words);
	for (size_t i = 0; i < COUNT(COMMANDS_WITH_OPTIONS); i++)
		if (streq(*words, COMMANDS_WITH_OPTIONS[i].name)) {
			allowed = true;
			strv_add_all(out, (char *const *)COMMANDS_WITH_OPTIONS[i].options);
		}
	size_t first_given = out->count;
	strv_add_all(out, (char *const *)words + 1);
	strv_add_all(out, options->args ? options->args->items : NULL);
	for (size_t i = first_given; i < out->count; i++)
		allowed &= !starts_with(out->items[i], "--ignore-submodules");
	for (size_t i = 0; options->paths && i < options->paths->count; i++)
		strv_take(out, xasprintf(":(literal)%s", options->paths->items[i]));
	if (!allowed)
		return FAIL(err, ERR_GIT_FAILED, "kolu does not read a repository with this git %s",
		            *words);
	return 0;
}

static int open_input(const struct safe_view_options *options)
{
	AUTO(buf_free) struct buf joined = { 0 };
	const struct strv *strings = options->input;

	if (!strings)
		return fd_from_bytes("input", buf_bytes(options->raw_input));
	for (size_t i = 0; i < strings->count; i++)
		buf_add(&joined, strings->items[i], strlen(strings->items[i]) + 1);
	return fd_from_bytes("paths", buf_bytes(&joined));
}

static int run_in_view(struct safe_view *view, struct child_request request,
                       const char *const *words, struct buf *out, struct error *err)
{
	AUTO(strv_free) struct strv env = { 0 };

	/* `git config` runs nothing, and has to see the settings that the view leaves out. */
	if (streq(*words, "config")) {
		read_only_environment(&env);
		request.env = &env;
		return git_run_raw(&request, NULL, words, out, err);
	}
	if (safe_view_open(view, err) < 0)
		return -1;
	request.env = &view->env;
	/* The user's own fsmonitor and hooksPath may be paths in the checkout. git-lfs installs
	 * hooks, and stores a copy of each file that it filters. */
	AUTO(freep) char *storage = xasprintf("lfs.storage=%s/lfs", view->folder);
	int status = git_run_raw(&request,
	                         WORDS("-c", "core.fsmonitor=false", "-c",
	                               "core.hooksPath=/dev/null", "-c", storage),
	                         words, out, err);

	if (status > 0 && safe_view_is_partial_clone(view)) {
		struct error cause = *err;

		error_set(err, cause.kind,
		          "%.700s. This is a partial clone: kolu fetches nothing, but your own "
		          "`git diff` does",
		          cause.message);
	}
	return status;
}

int safe_view_read(struct safe_view *view, const struct safe_view_options *options,
                   const char *const *words, struct buf *out, struct error *err)
{
	struct safe_view_options given = options ? *options : (struct safe_view_options){ 0 };
	bool has_input = given.input || given.raw_input;
	AUTO(closep) int input = has_input ? open_input(&given) : -1;
	AUTO(strv_free) struct strv command = { 0 };
	struct child_request request = { .directory = view->directory,
		                         .input = has_input ? &input : NULL,
		                         .timeout_ms = given.timeout_ms,
		                         .output_max = given.output_max };
	struct error ignored;

	err = err ? err : &ignored;
	if (has_input && input < 0)
		return FAIL_SYSTEM(err, "cannot run git in %s", view->directory);
	if (build_command(words, &given, &command, err) < 0)
		return -1;
	return run_in_view(view, request, (const char *const *)command.items, out, err);
}

int safe_view_lines(struct safe_view *view, const struct safe_view_options *options,
                    const char *const *words, struct strv *out, struct error *err)
{
	AUTO(buf_free) struct buf text = { 0 };
	int status = safe_view_read(view, options, words, &text, err);

	while (*words && !streq(*words, "-z"))
		words++;
	const char *line = buf_str(&text), *end = line + text.len, *separator = *words ? "" : "\n";
	for (size_t len; status == 0 && line < end; line += len + 1) {
		len = strcspn(line, separator);
		strv_take(out, xstrndup(line, len));
	}
	return status;
}

char *safe_view_text(struct safe_view *view, const char *const *words)
{
	AUTO(buf_free) struct buf out = { 0 };

	if (safe_view_read(view, NULL, words, &out, NULL) != 0 || out.len < 2)
		return NULL;
	return xstrndup((char *)out.ptr, out.len - (out.ptr[out.len - 1] == '\n'));
}

const char *safe_view_setting(struct safe_view *view, const char *key_format, ...)
{
	AUTO(freep) char *key = NULL;
	const char *value = NULL;
	struct config_entry entry;
	va_list args;

	va_start(args, key_format);
	if (vasprintf(&key, key_format, args) < 0)
		abort();
	va_end(args);
	safe_view_open(view, NULL);
	for (struct bytes rest = buf_bytes(&view->settings); porcelain_config_entry(&rest, &entry);)
		if (bytes_equal(entry.key, bytes_of(key)))
			value = entry.value ? entry.value : "true";
	return value;
}

bool safe_view_is_partial_clone(const struct safe_view *view)
{
	struct config_entry entry;

	for (struct bytes rest = buf_bytes(&view->settings); porcelain_config_entry(&rest, &entry);)
		if (memmem(entry.key.ptr, entry.key.len, ".partialclone", strlen(".partialclone")))
			return true;
	return false;
}

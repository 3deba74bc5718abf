#include "padi/git/view.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "padi/base/text.h"
#include "padi/git/allowlist.h"
#include "proto/lib/fd.h"
#include "proto/lib/file.h"

/* The commands that may be run. git would look into a submodule by starting another git there, with
 * the submodule's own config, so the commands that compare files are told not to. */
static const char PLAIN_COMMANDS[] = "cat-file check-attr check-ignore for-each-ref hash-object "
                                     "ls-files ls-tree merge-base remote rev-list rev-parse "
                                     "show-ref symbolic-ref";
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

void git_views_init(const char *machine, const char *sockets)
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

bool git_views_are_in(const char *folder)
{
	return same_text(folder, parents[0]) || same_text(folder, parents[1]);
}

static void close_view(struct git_view *v)
{
	if (v->folder)
		file_remove_tree(v->folder);
	free(v->folder);
	layout_free(&v->layout);
	buf_free(&v->settings);
	strv_free(&v->dropped_filters);
	strv_free(&v->env);
	v->folder = NULL;
}

void git_view_free(struct git_view *v)
{
	for (struct git_view *inner; (inner = v->first_inner);) {
		v->first_inner = inner->next_inner;
		git_view_free(inner);
		free(inner->inner_directory);
		free(inner);
	}
	strv_free(&v->submodules);
	v->submodules_listed = false;
	close_view(v);
}

struct git_view *git_view_of_submodule(struct git_view *parent, const char *directory)
{
	struct git_view *v = parent->first_inner;

	while (v && !streq(v->directory, directory))
		v = v->next_inner;
	if (v)
		return v;
	v = xcalloc(1, sizeof *v);
	v->directory = v->inner_directory = xstrdup(directory);
	v->is_submodule = true;
	v->next_inner = parent->first_inner;
	return parent->first_inner = v;
}

void git_view_note_submodules(struct git_view *v, const struct strv *paths)
{
	strv_free(&v->submodules);
	v->submodules = strv_copy(paths);
	v->submodules_listed = true;
}

/* An empty result would mean the current directory too, so it becomes a path that holds nothing. */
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

static void reading_environment(struct strv *env)
{
	git_environment(NULL, env);
	for (size_t i = 0; i < COUNT(SEARCH_PATHS); i++)
		drop_relative_entries(env, SEARCH_PATHS[i]);
	/* For a filter of the user's such as `python -m nbstripout`, which runs in the checkout. */
	env_set(env, "PYTHONSAFEPATH", "1");
	env_set(env, "GIT_OPTIONAL_LOCKS", "0");
	env_set(env, "GIT_ALLOW_PROTOCOL", "");
	env_set(env, "GIT_NO_LAZY_FETCH", "1");
}

static bool lists_repository(struct bytes settings)
{
	for (struct config_entry e; config_entry_next(&settings, &e);)
		if (e.from_repository)
			return true;
	return false;
}

/* git finds the repository itself here, and so applies safe.directory and safe.bareRepository. */
static int read_settings(struct git_view *v, struct error *err)
{
	AUTO(child_result_free) struct child_result result = { 0 };
	struct child_request how = { .directory = layout_directory(&v->layout), .env = &v->env };

	if (v->is_submodule)
		env_set(&v->env, "GIT_DIR", v->layout.git_dir);
	/* A removed submodule's config still names its checkout, which git would fail to enter. */
	if (v->is_submodule && !v->layout.top)
		env_set(&v->env, "GIT_WORK_TREE", v->layout.git_dir);
	if (git_exec(&how, NULL, WORDS("config", "--list", "--show-scope", "-z"), &result, err))
		return -1;
	buf_add(&v->settings, buf_str(&result.out), result.out.len);
	/* `git config` silently skips a repository that git refuses. rev-parse says why. */
	if (!lists_repository(buf_bytes(&v->settings)) &&
	    git_exec(&how, NULL, WORDS("rev-parse", "--git-dir"), &result, err))
		return -1;
	return 0;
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

static int make_folder(struct git_view *v, struct bytes config, struct error *err)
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
		rc = fill_folder(folder, v->layout.common_dir, config);
		if (rc == 0) {
			v->folder = xstrdup(folder);
			return 0;
		}
		file_remove_tree(folder);
	}
	errno = -rc;
	return FAIL_SYSTEM(err, "cannot make a temporary folder for reading %s", v->directory);
}

static int open_view(struct git_view *v, struct error *err)
{
	AUTO(buf_free) struct buf config = { 0 };

	if (layout_find(v->directory, NULL, NULL, &v->layout) < 0)
		return FAIL(err, ERR_GIT_FAILED, "%s is not in a git repository", v->directory);
	reading_environment(&v->env);
	if (read_settings(v, err) < 0 ||
	    allowlist_apply(buf_bytes(&v->settings), &config, &v->dropped_filters, err) < 0 ||
	    make_folder(v, buf_bytes(&config), err) < 0)
		return -1;
	env_set(&v->env, "GIT_DIR", v->layout.git_dir);
	env_set(&v->env, "GIT_COMMON_DIR", v->folder);
	if (v->layout.top)
		env_set(&v->env, "GIT_WORK_TREE", v->layout.top);
	return 0;
}

int git_view_open(struct git_view *v, struct error *err)
{
	if (v->folder || open_view(v, err) == 0)
		return 0;
	close_view(v);
	return -1;
}

/* Append words, with the options that the command must have. */
static int add_command(struct strv *out, const char *const *words, struct error *err)
{
	bool known = word_in(*words, PLAIN_COMMANDS) ||
	             (streq(*words, "worktree") && same_text(words[1], "list")) ||
	             (streq(*words, "branch") && same_text(words[1], "--show-current"));

	strv_add(out, *words);
	for (size_t i = 0; i < COUNT(COMMANDS_WITH_OPTIONS); i++)
		if (streq(*words, COMMANDS_WITH_OPTIONS[i].name)) {
			known = true;
			strv_add_all(out, (char *const *)COMMANDS_WITH_OPTIONS[i].options);
		}
	for (const char *const *word = words + 1; *word; word++) {
		known &= !starts_with(*word, "--ignore-submodules");
		strv_add(out, *word);
	}
	return known ? 0
	             : FAIL(err, ERR_GIT_FAILED, "kolu does not read a repository with this git %s",
	                    *words);
}

bool git_view_is_partial_clone(const struct git_view *v)
{
	struct bytes rest = buf_bytes(&v->settings);

	for (struct config_entry e; config_entry_next(&rest, &e);)
		if (memmem(e.key.ptr, e.key.len, ".partialclone", strlen(".partialclone")))
			return true;
	return false;
}

int git_view_read(struct git_view *v, const struct child_request *how, const char *const *words,
                  struct child_result *result, struct error *err)
{
	AUTO(strv_free) struct strv command = { 0 };
	struct child_request r = how ? *how : (struct child_request){ 0 };

	if (add_command(&command, words, err) < 0 || git_view_open(v, err) < 0)
		return -1;
	r.directory = v->directory;
	r.env = &v->env;
	/* The user's settings of the first two may be paths in the checkout. git-lfs installs
	 * hooks, and stores a copy of each file that it is asked about. */
	AUTO(freep) char *storage = xasprintf("lfs.storage=%s/lfs", v->folder);
	int status = git_exec(&r,
	                      WORDS("-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null",
	                            "-c", storage),
	                      (const char *const *)command.items, result, err);

	if (status > 0 && git_view_is_partial_clone(v)) {
		struct error gits = *err;

		error_set(err, gits.kind,
		          "%.700s. This is a partial clone: kolu fetches nothing, but your own "
		          "`git diff` does",
		          gits.message);
	}
	return status;
}

const char *git_view_setting(struct git_view *v, const char *key)
{
	const char *value = NULL;
	struct config_entry e;
	struct error ignored;

	git_view_open(v, &ignored);
	for (struct bytes rest = buf_bytes(&v->settings); config_entry_next(&rest, &e);)
		if (e.key.len == strlen(key) && bytes_start_with(e.key, key))
			value = e.value ? e.value : "true";
	return value;
}

int git_read(const struct child_request *how, const char *const *words, struct child_result *result,
             struct error *err)
{
	AUTO(git_view_free) struct git_view view = { .directory = how->directory };
	struct child_request r = *how;

	if (!streq(*words, "config"))
		return git_view_read(&view, how, words, result, err);
	/* It runs nothing, and should show the settings that a view leaves out too. */
	reading_environment(&view.env);
	r.env = &view.env;
	return git_exec(&r, NULL, words, result, err);
}

static char *answer(int status, const struct buf *out)
{
	if (status != 0 || out->len < 2)
		return NULL;
	return xstrndup((char *)out->ptr, out->len - (out->ptr[out->len - 1] == '\n'));
}

char *git_view_ask(struct git_view *v, const char *const *words)
{
	AUTO(child_result_free) struct child_result result = { 0 };
	struct error ignored;

	return answer(git_view_read(v, NULL, words, &result, &ignored), &result.out);
}

char *git_ask(const struct child_request *how, const char *const *words)
{
	AUTO(child_result_free) struct child_result result = { 0 };
	struct error ignored;

	return answer(git_read(how, words, &result, &ignored), &result.out);
}

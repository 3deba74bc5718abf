#include "padi/git/status.h"

#include "padi/base/text.h"
#include "padi/git/filtered.h"
#include "padi/git/porcelain.h"
#include "padi/git/tracked.h"

/* How git's lines must be corrected. Each list holds paths. */
struct corrections {
	struct strv modified, unmodified;
};

static void corrections_free(struct corrections *c)
{
	strv_free(&c->modified);
	strv_free(&c->unmodified);
}

void status_free(struct status *s)
{
	buf_free(&s->lines);
	strv_free(&s->unfiltered);
	s->count = 0;
}

static int run_status(struct git_view *v, const struct status_query *q, struct child_result *result,
                      struct error *err)
{
	AUTO(strv_free) struct strv words = { 0 };

	strv_add_all(&words, (char *const *)WORDS("status", "--porcelain", "-z"));
	if (q->untracked)
		strv_take(&words, xasprintf("--untracked-files=%s", q->untracked));
	strv_add(&words, "--");
	for (size_t i = 0; q->paths && i < q->paths->count; i++)
		strv_take(&words, xasprintf(":(literal)%s", q->paths->items[i]));
	return git_view_read(v, &(struct child_request){ .timeout_ms = q->timeout_ms },
	                     (const char *const *)words.items, result, err);
}

bool status_hides_untracked(struct git_view *v)
{
	const char *setting = git_view_setting(v, "status.showuntrackedfiles");

	return setting && word_in(setting, "no false off 0");
}

/* Leaves it empty if there is no such file. */
static void read_gitmodules(const struct git_view *v, struct child_result *gitmodules)
{
	struct error ignored;

	git_read(&(struct child_request){ .directory = v->directory },
	         WORDS("config", "--file", ".gitmodules", "--list", "-z"), gitmodules, &ignored);
}

/* The value of key in what `git config --list -z` has printed, or NULL. */
static const char *declared(struct bytes gitmodules, const char *key)
{
	const char *value = NULL;

	for (const char *entry; (entry = porcelain_field(&gitmodules));)
		if (starts_with(entry, key) && entry[strlen(key)] == '\n')
			value = entry + strlen(key) + 1;
	return value;
}

/* "submodule.NAME.ignore" for the submodule at path, or NULL. The caller frees. */
static char *ignore_key(struct bytes gitmodules, const char *path)
{
	AUTO(freep) char *ending = xasprintf(".path\n%s", path);

	for (const char *entry; (entry = porcelain_field(&gitmodules));) {
		const char *found = strstr(entry, ending);

		if (found && streq(found, ending))
			return xasprintf("%.*s.ignore", (int)(found - entry), entry);
	}
	return NULL;
}

/* Which changes of a submodule do not count: "none", "untracked", "dirty" or "all". */
static const char *ignored_changes(struct git_view *v, const struct status_query *q,
                                   struct bytes gitmodules, const char *path)
{
	AUTO(freep) char *key = ignore_key(gitmodules, path);
	const char *mode = key ? git_view_setting(v, key) : NULL;

	if (q->every_submodule)
		return "none";
	if (!mode && key)
		mode = declared(gitmodules, key);
	if (mode)
		return mode;
	mode = git_view_setting(v, "diff.ignoresubmodules");
	if (mode && !streq(mode, "none"))
		return mode;
	return (q->untracked ? streq(q->untracked, "no") : status_hides_untracked(v)) ? "untracked"
	                                                                              : "none";
}

static bool is_asked_about(const struct status_query *q, const char *path)
{
	for (size_t i = 0; q->paths && i < q->paths->count; i++)
		if (path_below(path, q->paths->items[i]))
			return true;
	return !q->paths;
}

/* Leaves *out empty for one that is not checked out. */
static int read_submodule(struct git_view *parent, const char *path, const struct status_query *q,
                          struct status *out, struct error *err)
{
	AUTO(freep) char *folder = xasprintf("%s/%s", parent->layout.top, path);
	AUTO(freep) char *real = realpath(folder, NULL);

	/* git reports a link in its place as a change of type. */
	if (!same_text(real, folder) || !layout_has(folder, ".git"))
		return 0;
	struct git_view *v = git_view_of_submodule(parent, folder);
	if (git_view_open(v, err) < 0)
		return -1;
	if (!same_text(v->layout.top, folder))
		return FAIL(err, ERR_GIT_FAILED, "the submodule %.600s is no checkout", folder);
	return status_collect(v, q, out, err);
}

int status_submodule_is_dirty(struct git_view *v, const char *path, struct error *err)
{
	AUTO(child_result_free) struct child_result gitmodules = { 0 };
	AUTO(status_free) struct status inner = { 0 };
	struct status_query q = { .untracked = "no" };

	read_gitmodules(v, &gitmodules);
	const char *ignored = ignored_changes(v, &q, buf_bytes(&gitmodules.out), path);
	if (word_in(ignored, "all dirty"))
		return 0;
	if (streq(ignored, "none"))
		q.untracked = NULL;
	if (read_submodule(v, path, &q, &inner, err) < 0)
		return -1;
	return inner.count > inner.unfiltered.count;
}

/* git has only compared each submodule's commit, and has done so whatever the settings say. */
static int check_submodules(struct git_view *v, const struct status_query *q, struct bytes lines,
                            struct corrections *c, struct strv *unfiltered, struct error *err)
{
	AUTO(child_result_free) struct child_result gitmodules = { 0 };
	AUTO(tracked_free) struct tracked tracked = { 0 };
	AUTO(strv_free) struct strv changed = { 0 };
	const struct strv *submodules = &v->submodules;
	bool declarations_read = false;

	if (!v->submodules_listed && tracked_list(v, &tracked, err) < 0)
		return -1;
	for (struct status_line line; submodules->count && porcelain_status(&lines, &line) > 0;)
		if (line.unstaged != ' ')
			strv_add(&changed, line.path);
	texts_sort(&changed);
	for (size_t i = 0; i < submodules->count; i++) {
		AUTO(status_free) struct status inner = { 0 };
		const char *path = submodules->items[i];

		if (!is_asked_about(q, path))
			continue;
		if (!declarations_read)
			read_gitmodules(v, &gitmodules);
		declarations_read = true;

		const char *ignored = ignored_changes(v, q, buf_bytes(&gitmodules.out), path);
		struct status_query within = { .untracked = streq(ignored, "untracked") ? "no"
			                                    : q->every_submodule        ? "normal"
			                                                                : NULL,
			                       .every_submodule = q->every_submodule,
			                       .timeout_ms = q->timeout_ms };
		if (streq(ignored, "all"))
			strv_add(&c->unmodified, path);
		if (word_in(ignored, "all dirty") || texts_have(&changed, path))
			continue;
		if (read_submodule(v, path, &within, &inner, err) < 0)
			return -1;
		if (inner.count)
			strv_add(&c->modified, path);
		if (inner.count && inner.count == inner.unfiltered.count)
			strv_add(unfiltered, path);
	}
	return 0;
}

static void add_line(struct status *s, struct status_line line)
{
	if (line.staged == ' ' && line.unstaged == ' ')
		return;
	buf_printf(&s->lines, "%c%c %s%c", line.staged, line.unstaged, line.path, 0);
	if (line.old_path)
		buf_printf(&s->lines, "%s%c", line.old_path, 0);
	s->count++;
}

/* git lists the tracked paths in order, and then the untracked. */
static int correct(struct bytes lines, const struct corrections *c, struct status *out)
{
	char *const *modified = c->modified.items;
	struct status_line line;

	for (int rc; (rc = porcelain_status(&lines, &line)) >= 0; add_line(out, line)) {
		for (; modified && *modified; modified++) {
			int order = !rc || line.staged == '?' ? -1 : strcmp(*modified, line.path);

			if (order > 0)
				break;
			if (order == 0)
				line.unstaged = 'M';
			else
				add_line(out, (struct status_line){ ' ', 'M', *modified, NULL });
		}
		if (!rc)
			return 0;
		if (strchr("MDT", line.unstaged) && !status_is_unmerged(&line) &&
		    texts_have(&c->unmodified, line.path))
			line.unstaged = ' ';
	}
	return -1;
}

int status_collect(struct git_view *v, const struct status_query *q, struct status *out,
                   struct error *err)
{
	AUTO(child_result_free) struct child_result result = { 0 };
	AUTO(corrections_free) struct corrections c = { 0 };

	if (run_status(v, q, &result, err) ||
	    check_submodules(v, q, buf_bytes(&result.out), &c, &out->unfiltered, err) < 0 ||
	    filtered_check(v, buf_bytes(&result.out), &c.unmodified, &out->unfiltered, err) < 0)
		return -1;
	texts_sort(&c.unmodified);
	texts_sort(&out->unfiltered);
	if (correct(buf_bytes(&result.out), &c, out) < 0)
		return FAIL(err, ERR_GIT_FAILED, "cannot understand what git status printed");
	return 0;
}

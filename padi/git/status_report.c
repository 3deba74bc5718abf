#include "padi/git/status_report.h"

#include "padi/base/text.h"
#include "padi/git/head.h"
#include "padi/git/porcelain.h"
#include "padi/git/status.h"

enum { FILES_MAX = 10000 };

static void add_file(struct pack *out, size_t *count, const struct status *status, char letter,
                     const struct status_line *line)
{
	if (++*count > FILES_MAX)
		return;
	pack_map(out, NULL);
	pack_str(out, "path", line->path);
	pack_str(out, "status", strchr("MADRCUT?", letter) ? (char[]){ letter, 0 } : "M");
	if (line->old_path)
		pack_str(out, "oldPath", line->old_path);
	if (texts_have(&status->unfiltered, line->path))
		pack_bool(out, "unfiltered", true);
	pack_end(out);
}

static void end_files(struct pack *out, size_t count)
{
	pack_end(out);
	if (count > FILES_MAX)
		pack_bool(out, "truncated", true);
}

/* Of git's two letters, the one that says more about the file as against HEAD. */
static char letter_of(const struct status_line *line)
{
	if (status_is_unmerged(line))
		return 'U';
	if (line->staged == ' ' || line->unstaged == 'D' || line->unstaged == 'T')
		return line->unstaged;
	return line->staged;
}

static int describe_branch(const struct layout *l, struct pack *out, struct error *err)
{
	AUTO(head_free) struct head head = { 0 };
	int64_t ahead = 0, behind = 0;

	if (head_read(l, NULL, &head) < 0 ||
	    (head.upstream_commit &&
	     head_distance(l, head.commit, head.upstream_commit, &ahead, &behind) < 0))
		return FAIL(err, ERR_GIT_FAILED, "cannot read the branch of %s", l->top);
	const char *upstream = head.upstream_ref;
	for (const char *const *kind = WORDS("refs/remotes", "refs/heads"); upstream && *kind;
	     kind++)
		if (path_below(head.upstream_ref, *kind))
			upstream = path_below(head.upstream_ref, *kind);
	pack_map(out, "branch");
	pack_str(out, "name", head.branch);
	pack_str(out, "upstream", upstream);
	pack_int(out, "ahead", ahead);
	pack_int(out, "behind", behind);
	pack_end(out);
	return 0;
}

static void describe_local(const struct status *status, struct pack *out)
{
	int64_t staged = 0, modified = 0, untracked = 0;
	struct status_line line;
	size_t count = 0;

	pack_list(out, "files");
	for (struct bytes rest = buf_bytes(&status->lines); porcelain_status(&rest, &line) > 0;) {
		add_file(out, &count, status, letter_of(&line), &line);
		untracked += line.staged == '?';
		staged += !strchr(" ?", line.staged) && !status_is_unmerged(&line);
		modified += !strchr(" ?", line.unstaged);
	}
	end_files(out, count);
	pack_map(out, "workingTree");
	pack_int(out, "staged", staged);
	pack_int(out, "modified", modified);
	pack_int(out, "untracked", untracked);
	pack_end(out);
}

/* Finding renames needs the old files, which a partial clone may not have fetched. */
static int list_differing(struct git_view *view, const char *base, struct child_result *result,
                          struct error *err)
{
	int status = git_view_read(view, NULL,
	                           WORDS("diff-index", "-M", "-z", "--name-status", base, "--"),
	                           result, err);

	if (status > 0)
		status = git_view_read(view, NULL,
		                       WORDS("diff-index", "-z", "--name-status", base, "--"),
		                       result, err);
	return status;
}

/* `git diff` would lock the index to refresh it. diff-index does not, but it lists every file that
 * has been touched, so one counts only if a commit or the status names it too. */
static int add_changes_since(struct git_view *view, const char *base, const struct status *status,
                             struct pack *out, size_t *count, struct error *err)
{
	AUTO(child_result_free) struct child_result committed = { 0 };
	AUTO(child_result_free) struct child_result differing = { 0 };
	AUTO(strv_free) struct strv changed = { 0 };
	AUTO(strv_free) struct strv listed = { 0 };
	struct status_line line;

	if (git_view_read(view, NULL,
	                  WORDS("diff-tree", "-r", "-z", "--name-only", base, "HEAD", "--"),
	                  &committed, err) ||
	    list_differing(view, base, &differing, err))
		return -1;
	struct bytes rest = buf_bytes(&committed.out);
	for (const char *path; (path = porcelain_field(&rest));)
		strv_add(&changed, path);
	for (rest = buf_bytes(&status->lines); porcelain_status(&rest, &line) > 0;)
		strv_add(&changed, line.path);
	texts_sort(&changed);
	for (rest = buf_bytes(&differing.out); porcelain_diff(&rest, &line) > 0;) {
		strv_add(&listed, line.path);
		if (line.staged != 'M' || texts_have(&changed, line.path))
			add_file(out, count, status, line.staged, &line);
	}
	texts_sort(&listed);
	/* diff-index knows neither of edits inside a submodule nor of untracked files. */
	for (rest = buf_bytes(&status->lines); porcelain_status(&rest, &line) > 0;)
		if (line.staged == '?' || (line.unstaged == 'M' && !texts_have(&listed, line.path)))
			add_file(out, count, status, line.unstaged, &line);
	return 0;
}

static int describe_since_base(struct git_view *view, const struct status *status, struct pack *out,
                               struct error *err)
{
	AUTO(base_free)
	struct base base = base_of_branch(&(struct child_request){ .directory = view->directory });
	size_t count = 0;

	pack_list(out, "files");
	if (base.commit && add_changes_since(view, base.commit, status, out, &count, err) < 0)
		return -1;
	end_files(out, count);
	if (!base.commit) {
		pack_nil(out, "base");
		return 0;
	}
	pack_map(out, "base");
	pack_str(out, "ref", base.ref);
	pack_str(out, "sha", base.commit);
	pack_end(out);
	return 0;
}

int status_describe(const struct layout *l, value *args, struct pack *out, struct error *err)
{
	AUTO(git_view_free) struct git_view view = { .directory = l->top };
	AUTO(status_free) struct status status = { 0 };
	int whole_branch = base_mode(args, err);

	if (whole_branch < 0 ||
	    status_collect(&view, &(struct status_query){ .untracked = "all" }, &status, err) < 0)
		return -1;
	pack_value(out, "mode", value_get(args, "mode"));
	if (whole_branch)
		return describe_since_base(&view, &status, out, err);
	describe_local(&status, out);
	return describe_branch(l, out, err);
}

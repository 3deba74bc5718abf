#include "padi/git/tool_status.h"

#include "padi/git/head_and_upstream.h"
#include "padi/git/porcelain.h"
#include "padi/git/primary_remote.h"
#include "padi/git/status.h"

enum { FILES_MAX = 10000 };

/* The reply's `files`, while it is being written. */
struct file_listing {
	struct status_result status;
	struct pack *out;
	size_t count;
};

static void add_file(struct file_listing *files, char letter, const struct status_line *line)
{
	if (++files->count > FILES_MAX)
		return;
	pack_map(files->out, NULL);
	pack_str(files->out, "path", line->path);
	pack_str(files->out, "status", strchr("MADRCUT?", letter) ? (char[]){ letter, 0 } : "M");
	if (line->old_path)
		pack_str(files->out, "oldPath", line->old_path);
	if (strv_has_sorted(&files->status.unfiltered, line->path))
		pack_bool(files->out, "unfiltered", true);
	pack_end(files->out);
}

static void end_files(struct file_listing *files)
{
	pack_end(files->out);
	if (files->count > FILES_MAX)
		pack_bool(files->out, "truncated", true);
}

/* Of git's two letters, the one that best says how the file differs from HEAD. */
static char letter_of(const struct status_line *line)
{
	if (porcelain_is_unmerged(line))
		return 'U';
	if (line->staged == ' ' || line->unstaged == 'D' || line->unstaged == 'T')
		return line->unstaged;
	return line->staged;
}

static int describe_branch(const struct repo_layout *repo, struct pack *out, struct error *err)
{
	AUTO(head_free) struct head head = { 0 };
	struct head_distance distance = { 0 };
	int rc = head_read(repo, NULL, &head);

	if (head.upstream_commit)
		distance = head_distance(repo, head.commit, head.upstream_commit);
	if (rc < 0 || distance.ahead < 0)
		return FAIL(err, ERR_GIT_FAILED, "cannot read the branch of %s", repo->top);
	const char *upstream = head.upstream_ref;
	if (upstream && !starts_with(upstream, "refs/tags/"))
		upstream = revision_short_name(upstream);
	pack_map(out, "branch");
	pack_str(out, "name", head.branch);
	pack_str(out, "upstream", upstream);
	pack_int(out, "ahead", distance.ahead);
	pack_int(out, "behind", distance.behind);
	pack_end(out);
	return 0;
}

static int describe_local(const struct repo_layout *repo, struct file_listing *files,
                          struct error *err)
{
	int64_t staged = 0, modified = 0, untracked = 0;
	struct status_line line;

	for (struct bytes rest = buf_bytes(&files->status.lines);
	     porcelain_status(&rest, &line) > 0;) {
		add_file(files, letter_of(&line), &line);
		untracked += line.staged == '?';
		staged += !strchr(" ?", line.staged) && !porcelain_is_unmerged(&line);
		modified += !strchr(" ?", line.unstaged);
	}
	end_files(files);
	pack_map(files->out, "workingTree");
	pack_int(files->out, "staged", staged);
	pack_int(files->out, "modified", modified);
	pack_int(files->out, "untracked", untracked);
	pack_end(files->out);
	return describe_branch(repo, files->out, err);
}

static int diff_index(struct safe_view *view, const char *base, struct buf *out, struct error *err)
{
	int status = safe_view_read(
	        view, NULL, WORDS("diff-index", "-M", "-z", "--name-status", base, "--"), out, err);

	/* Finding renames needs the old files, which a partial clone may not have fetched. */
	if (status > 0)
		status = safe_view_read(view, NULL,
		                        WORDS("diff-index", "-z", "--name-status", base, "--"), out,
		                        err);
	return status;
}

/* `git diff` would lock the index to refresh it. diff-index does not, but it calls every touched
 * file modified. So such a file counts only if a commit or the status names it too. */
static int add_changes_since(struct safe_view *view, const char *base, struct file_listing *files,
                             struct error *err)
{
	AUTO(buf_free) struct buf differing = { 0 };
	AUTO(strv_free) struct strv changed = { 0 }, listed = { 0 };
	struct bytes status = buf_bytes(&files->status.lines);
	struct status_line line;

	if (safe_view_lines(view, NULL,
	                    WORDS("diff-tree", "-r", "-z", "--name-only", base, "HEAD", "--"),
	                    &changed, err) ||
	    diff_index(view, base, &differing, err))
		return -1;
	for (struct bytes rest = status; porcelain_status(&rest, &line) > 0;)
		strv_add(&changed, line.path);
	strv_sort(&changed);
	for (struct bytes rest = buf_bytes(&differing); porcelain_diff(&rest, &line) > 0;) {
		strv_add(&listed, line.path);
		if (line.staged != 'M' || strv_has_sorted(&changed, line.path))
			add_file(files, line.staged, &line);
	}
	strv_sort(&listed);
	/* diff-index lists neither untracked files nor edits inside a submodule. */
	for (struct bytes rest = status; porcelain_status(&rest, &line) > 0;)
		if (line.staged == '?' ||
		    (line.unstaged == 'M' && !strv_has_sorted(&listed, line.path)))
			add_file(files, line.unstaged, &line);
	return 0;
}

static int describe_since_base(struct safe_view *view, struct file_listing *files,
                               struct error *err)
{
	AUTO(freep) char *branch = NULL;
	AUTO(freep) char *base = remotes_merge_base(view, &branch);

	if (base && add_changes_since(view, base, files, err) < 0)
		return -1;
	end_files(files);
	if (!base) {
		pack_nil(files->out, "base");
		return 0;
	}
	pack_map(files->out, "base");
	pack_str(files->out, "ref", branch);
	pack_str(files->out, "sha", base);
	pack_end(files->out);
	return 0;
}

int tool_status_is_branch_mode(value *args, struct error *err)
{
	if (!value_is(args, "mode", "local") && !value_is(args, "mode", "branch"))
		return FAIL(err, ERR_BAD_ARGUMENT, "mode must be local or branch");
	return value_is(args, "mode", "branch");
}

int tool_status_get(const struct repo_layout *repo, value *args, struct pack *out,
                    struct error *err)
{
	AUTO(safe_view_free) struct safe_view view = { .directory = repo->top };
	AUTO(status_free) struct status_result status = { 0 };
	int is_branch_mode = tool_status_is_branch_mode(args, err);

	if (is_branch_mode < 0 ||
	    status_collect(&view, &(struct status_query){ .untracked = "all" }, &status, err) < 0)
		return -1;
	pack_value(out, "mode", value_get(args, "mode"));
	pack_list(out, "files");
	struct file_listing files = { status, .out = out };
	return is_branch_mode ? describe_since_base(&view, &files, err)
	                      : describe_local(repo, &files, err);
}

#include "padi/git/worktree_rm_check.h"

#include <inttypes.h>

#include "padi/base/cmdline_quoting.h"

enum { NAMED_MAX = 3 };

static void add_separator(struct buf *reasons)
{
	if (reasons->len)
		buf_puts(reasons, ", and ");
}

static void add_reason(struct buf *reasons, int64_t count, const char *thing, const char *advice)
{
	if (count)
		add_separator(reasons);
	if (count < 0)
		buf_printf(reasons, "%ss that git cannot count", thing);
	else if (count)
		buf_printf(reasons, "%" PRId64 " %s%s (%s)", count, thing, count == 1 ? "" : "s",
		           advice);
}

/* `git status` may show none of these, so the first few are named. */
static void add_named_reason(struct buf *reasons, const struct strv *names, const char *thing,
                             const char *advice)
{
	AUTO(buf_free) struct buf text = { 0 };

	buf_puts(&text, advice);
	for (size_t i = 0; i < MIN(names->count, NAMED_MAX); i++)
		buf_printf(&text, "%s%.80s", i ? ", " : " ", names->items[i]);
	buf_puts(&text, names->count > NAMED_MAX ? " and more" : "");
	add_reason(reasons, (int64_t)names->count, thing, buf_str(&text));
}

static void add_inner_reasons(struct buf *reasons, const struct inner_repository *inner)
{
	AUTO(freep)
	char *place = xasprintf("in the %s %.80s", inner->is_submodule ? "submodule" : "repository",
	                        inner->name);

	add_reason(reasons, (int64_t)inner->unpushed.commits, "unpushed commit", place);
	add_reason(reasons, (int64_t)inner->unpushed.stashes, "stashed change", place);
	if (inner->has_worktrees) {
		add_separator(reasons);
		buf_printf(reasons, "the history of other worktrees %s", place);
	}
}

static void add_content_reasons(struct buf *reasons, const struct worktree_contents *c)
{
	AUTO(freep)
	char *advice = xasprintf("make a branch at %.12s",
	                         c->branchless.tips.count ? c->branchless.tips.items[0] : "");

	add_named_reason(reasons, &c->files.changed, "changed file", "commit or discard");
	add_named_reason(reasons, &c->files.hidden, "changed file", "hidden from git status:");
	add_named_reason(reasons, &c->files.unfiltered, "possibly changed file",
	                 "run `git status` there to check");
	add_named_reason(reasons, &c->operations, "unfinished operation", "finish or abort the");
	add_reason(reasons, (int64_t)c->branchless.commits, "branchless commit", advice);
	for (size_t i = 0; i < c->inner_count; i++)
		add_inner_reasons(reasons, &c->inner[i]);
	if (c->failure.kind) {
		add_separator(reasons);
		buf_printf(reasons, "contents that could not be checked (%.400s)",
		           c->failure.message);
	}
}

/* Unpushed commits may have been merged by a squash. git cannot tell, but the user can. */
static int refuse_unpushed(const struct repo_layout *repo, const struct worktree *w,
                           const char *reasons, struct error *err)
{
	AUTO(freep)
	char *force = cmdline_quote_words(
	        WORDS("kolu", "worktree", "rm", w->name, "--force", "--repo", repo->main_root));
	AUTO(freep) char *delete = cmdline_quote_words(WORDS("git", "branch", "-D", w->branch));

	return FAIL(
	        err, ERR_WORKTREE_IN_USE,
	        "the worktree %.400s has %s. After a squash or rebase merge, or to keep just the "
	        "branch, `%s` loses no commit; `%s` there then deletes the branch",
	        w->name, reasons, force, delete);
}

int worktree_rm_check(const struct repo_layout *repo, const struct worktree *w,
                      const struct worktree_contents *c, const struct worktree_usage *usage,
                      struct error *err)
{
	AUTO(buf_free) struct buf reasons = { 0 };
	const struct strv *ids = &usage->terminals;
	AUTO(freep) char *kill = xasprintf("`kolu kill %.8s`", ids->count ? ids->items[0] : "");

	add_reason(&reasons, (int64_t)ids->count, "terminal", kill);
	add_reason(&reasons, usage->nested_worktrees, "nested worktree", "move or remove");
	add_content_reasons(&reasons, c);
	bool has_other_reasons = reasons.len;
	add_reason(&reasons, usage->unpushed, "unpushed commit", "push or merge");
	if (!reasons.len)
		return 0;
	if (w->branch && !has_other_reasons)
		return refuse_unpushed(repo, w, buf_str(&reasons), err);
	return FAIL(err, ERR_WORKTREE_IN_USE,
	            "the worktree %.200s has %.740s; --force removes it anyway", w->name,
	            buf_str(&reasons));
}

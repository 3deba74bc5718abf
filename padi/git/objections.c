#include "padi/git/objections.h"

#include <inttypes.h>

#include "padi/base/command_line.h"

enum { NAMED_MAX = 3 };

static void begin(struct buf *why)
{
	if (why->len)
		buf_puts(why, ", and ");
}

static void object(struct buf *why, int64_t count, const char *thing, const char *mend)
{
	if (count)
		begin(why);
	if (count < 0)
		buf_printf(why, "%ss that git cannot count", thing);
	else if (count)
		buf_printf(why, "%" PRId64 " %s%s (%s)", count, thing, count == 1 ? "" : "s", mend);
}

/* git may well show none of them, so the first few are named. */
static void object_to_each(struct buf *why, const struct strv *names, const char *thing,
                           const char *mend)
{
	AUTO(buf_free) struct buf text = { 0 };

	buf_puts(&text, mend);
	for (size_t i = 0; i < MIN(names->count, NAMED_MAX); i++)
		buf_printf(&text, "%s%.80s", i ? ", " : " ", names->items[i]);
	buf_puts(&text, names->count > NAMED_MAX ? " and more" : "");
	object(why, (int64_t)names->count, thing, buf_str(&text));
}

static void object_to_inner(struct buf *why, const struct inner_repository *r)
{
	AUTO(freep)
	char *place =
	        xasprintf("in the %s %.80s", r->is_submodule ? "submodule" : "repository", r->name);

	object(why, (int64_t)r->unpushed.commits, "unpushed commit", place);
	object(why, (int64_t)r->unpushed.stashes, "stashed change", place);
	if (r->has_worktrees) {
		begin(why);
		buf_printf(why, "the history of other worktrees %s", place);
	}
}

static void object_to_contents(struct buf *why, const struct contents *c)
{
	AUTO(freep)
	char *stray = xasprintf("make a branch at %.12s",
	                        c->stray.tips.count ? c->stray.tips.items[0] : "");

	object_to_each(why, &c->edits.changed, "changed file", "commit or discard");
	object_to_each(why, &c->edits.hidden, "changed file", "hidden from git status:");
	object_to_each(why, &c->edits.unfiltered, "possibly changed file",
	               "run `git status` there to check");
	object_to_each(why, &c->operations, "unfinished operation", "finish or abort the");
	object(why, (int64_t)c->stray.commits, "branchless commit", stray);
	for (size_t i = 0; i < c->inner_count; i++)
		object_to_inner(why, &c->inner[i]);
	if (c->unknown.kind) {
		begin(why);
		buf_printf(why, "contents that could not be checked (%.400s)", c->unknown.message);
	}
}

/* git cannot tell squashed commits from lost ones, but the user can. */
static int refuse_unpushed(const struct layout *l, const struct linked *w, const char *why,
                           struct error *err)
{
	AUTO(freep)
	char *force = command_quote_words(
	        WORDS("kolu", "worktree", "rm", w->name, "--force", "--repo", l->main_root));
	AUTO(freep) char *delete = command_quote_words(WORDS("git", "branch", "-D", w->branch));

	return FAIL(
	        err, ERR_WORKTREE_IN_USE,
	        "the worktree %.400s has %s. After a squash or rebase merge, or to keep just the "
	        "branch, `%s` loses no commit; `%s` there then deletes the branch",
	        w->name, why, force, delete);
}

int objections_check(const struct layout *l, const struct linked *w, const struct contents *c,
                     const struct usage *usage, struct error *err)
{
	AUTO(buf_free) struct buf why = { 0 };
	const struct strv *ids = &usage->terminals;
	AUTO(freep) char *kill = xasprintf("kolu kill %.8s", ids->count ? ids->items[0] : "");

	object(&why, (int64_t)ids->count, "terminal", kill);
	object(&why, usage->nested_worktrees, "nested worktree", "move or remove");
	object_to_contents(&why, c);
	bool has_more = why.len;
	object(&why, usage->unpushed, "unpushed commit", "push or merge");
	if (!why.len)
		return 0;
	if (w->branch && !has_more)
		return refuse_unpushed(l, w, buf_str(&why), err);
	return FAIL(err, ERR_WORKTREE_IN_USE,
	            "the worktree %.200s has %.740s; --force removes it anyway", w->name,
	            buf_str(&why));
}

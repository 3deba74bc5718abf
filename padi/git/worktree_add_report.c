#include "padi/git/worktree_add_report.h"

#include <inttypes.h>

#include "padi/git/uncommitted.h"

static void add_ref(struct safe_view *view, const char *revision, struct strv *refs)
{
	AUTO(freep) char *ref = revision_full_name(view, revision);

	if (ref)
		strv_add_once(refs, ref);
}

/* List the other refs at which the user may have expected the branch to start: HEAD, the local or
 * remote counterpart of start, and the default branch of the project that a fork was made from. */
static void find_alternatives(struct safe_view *view, const char *start, bool is_upstream,
                              struct strv *refs)
{
	AUTO(strv_free) struct strv remotes = { 0 };
	const char *branch;

	add_ref(view, "HEAD", refs);
	if (starts_with(start, LOCAL_REFS)) {
		AUTO(freep) char *upstream = xasprintf("%s@{upstream}", revision_short_name(start));

		add_ref(view, upstream, refs);
	}
	remotes_list(view, &remotes);
	if (is_upstream || !starts_with(start, REMOTE_REFS) ||
	    !remotes_split(&remotes, revision_short_name(start), &branch))
		return;
	AUTO(freep) char *local = xasprintf(LOCAL_REFS "%s", branch);
	AUTO(freep)
	char *project_branch =
	        strv_has(&remotes, "upstream") ? remotes_default_branch(view, "upstream") : NULL;
	AUTO(freep)
	char *project_ref =
	        xasprintf(REMOTE_REFS "upstream/%s", project_branch ? project_branch : branch);
	add_ref(view, local, refs);
	if (project_branch)
		add_ref(view, project_ref, refs);
}

static void add_phrase(struct buf *list, int64_t count, const char *thing, const char *place)
{
	buf_puts(list, list->len ? ", " : "");
	if (count < 0)
		buf_printf(list, "any %ss in %s", thing, place);
	else
		buf_printf(list, "%" PRId64 " %s%s in %s", count, thing, count == 1 ? "" : "s",
		           place);
}

void worktree_add_report(struct safe_view *view, const struct start_point *start, bool is_upstream,
                         struct pack *out)
{
	const char *top = view->repo.top;
	AUTO(buf_free) struct buf left_out = { 0 };
	AUTO(strv_free) struct strv refs = { 0 };
	const char *name = revision_short_name(start->ref);

	pack_map(out, "base");
	pack_str(out, "ref", name);
	pack_str(out, "sha", start->commit);
	pack_bool(out, "isUpstream", is_upstream);
	pack_list(out, "commitsLeftOut");
	find_alternatives(view, start->ref, is_upstream, &refs);
	for (size_t i = 0; i < refs.count; i++) {
		int64_t count = revision_count(view, WORDS(refs.items[i], "--not", start->commit));

		if (!count)
			continue;
		pack_map(out, NULL);
		pack_str(out, "ref", revision_short_name(refs.items[i]));
		pack_count(out, "count", count);
		pack_end(out);
		add_phrase(&left_out, count, "commit", revision_short_name(refs.items[i]));
	}
	pack_end(out);

	int64_t files = top ? uncommitted_count(top) : 0;
	pack_count(out, "filesLeftOut", files);
	if (files)
		add_phrase(&left_out, files, "uncommitted file", top);
	AUTO(freep)
	char *summary = xasprintf("%s %s (%.8s)%s%s%s", is_upstream ? "checked out" : "started at",
	                          name, start->commit, is_upstream ? ", which it tracks" : "",
	                          left_out.len ? "; that leaves out " : "", buf_str(&left_out));
	pack_str(out, "summary", summary);
	pack_end(out);
}

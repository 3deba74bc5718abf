#include "padi/sensors/git/git.h"

struct git_watch *git_watch_new(loop_fn *stirred UNUSED, void *context UNUSED)
{
	return xcalloc(1, 1);
}

void git_watch_free(struct git_watch *w)
{
	free(w);
}

void git_watch_move(struct git_watch *w UNUSED, const char *directory UNUSED)
{
}

bool git_watch_is_pending(const struct git_watch *w UNUSED)
{
	return false;
}

void git_describe(const struct git_watch *w UNUSED, struct pack *out)
{
	pack_nil(out, "git");
	pack_map(out, "pr");
	pack_str(out, "kind", "absent");
	pack_end(out);
}

#include "padi/git/base.h"

#include "padi/git/remotes.h"

void base_free(struct base *b)
{
	free(b->ref);
	free(b->commit);
	*b = (struct base){ 0 };
}

int base_mode(value *args, struct error *err)
{
	if (!value_is(args, "mode", "local") && !value_is(args, "mode", "branch"))
		return FAIL(err, ERR_BAD_ARGUMENT, "mode must be local or branch");
	return value_is(args, "mode", "branch");
}

static bool find_base(struct git_view *view, const char *refs, const char *name, struct base *out)
{
	AUTO(freep) char *ref = xasprintf("%s%s", refs, name);

	out->commit = git_view_ask(view, WORDS("merge-base", "HEAD", ref));
	out->ref = out->commit ? xstrdup(name) : NULL;
	return out->commit;
}

struct base base_of_branch(const struct child_request *how)
{
	AUTO(git_view_free) struct git_view view = { .directory = how->directory };
	AUTO(strv_free) struct strv remotes = { 0 };
	struct base base;

	remotes_list(&view, &remotes);
	const char *remote = remotes_primary(&view, &remotes);
	AUTO(freep) char *branch = remote ? remotes_default_branch(&view, remote) : NULL;
	AUTO(freep) char *name = branch ? xasprintf("%s/%s", remote, branch) : NULL;
	if (name)
		find_base(&view, REMOTE_REFS, name, &base);
	else if (!find_base(&view, LOCAL_REFS, "main", &base))
		find_base(&view, LOCAL_REFS, "master", &base);
	return base;
}

struct base base_of_checkout(const struct child_request *how)
{
	AUTO(git_view_free) struct git_view view = { .directory = how->directory };
	char *commit = repository_commit(&view, "HEAD");

	return (struct base){ .commit = commit ? commit
		                               : git_view_ask(&view, WORDS("hash-object", "-t",
		                                                           "tree", "--stdin")) };
}

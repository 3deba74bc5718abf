#include "padi/git/base.h"

void base_free(struct base *b)
{
	free(b->ref);
	free(b->commit);
	*b = (struct base){ 0 };
}

int base_mode(value *args, struct error *err)
{
	if (!value_is(args, "mode", "local") && !value_is(args, "mode", "branch"))
		return FAIL(err, "bad-argument", "mode must be local or branch");
	return value_is(args, "mode", "branch");
}

struct base base_of_branch(const struct child_request *how)
{
	AUTO(freep) char *origins = repository_default_branch(how);

	for (const char *const *ref = origins ? WORDS(origins) : WORDS("main", "master"); *ref;
	     ref++) {
		char *commit = git_ask(how, WORDS("merge-base", "HEAD", *ref));

		if (commit)
			return (struct base){ xstrdup(*ref), commit };
	}
	return (struct base){ 0 };
}

struct base base_of_checkout(const struct child_request *how)
{
	char *commit = repository_commit(how, "HEAD");

	return (struct base){ .commit = commit ? commit
		                               : git_ask(how, WORDS("hash-object", "-t", "tree",
		                                                    "--stdin")) };
}

/* `kolu worktree`. */
#include <inttypes.h>

#include "clients/cli/summary.h"
#include "clients/cli/table.h"
#include "clients/common/output.h"

static void add_count(struct table *table, value *worktree, const char *key)
{
	AUTO(freep) char *count = xasprintf("%" PRId64, value_int(worktree, key, 0));

	table_add(table, bytes_of(value_get(worktree, key) ? count : "?"));
}

static void add_terminal(struct buf *out, struct bytes id, value *records)
{
	for (size_t i = 0; i < value_count(records); i++) {
		if (bytes_equal(id, value_bytes(value_at(records, i), "id"))) {
			buf_puts(out, summary_terminal(value_at(records, i)));
			return;
		}
	}
	buf_add(out, id.ptr, MIN(id.len, 8));
}

static void add_row(struct table *table, value *worktree, value *records)
{
	AUTO(buf_free) struct buf ids = { 0 };
	value *terminals = value_get(worktree, "terminals");

	for (size_t i = 0; i < value_count(terminals); i++) {
		buf_puts(&ids, i ? "," : "");
		add_terminal(&ids, value_bytes(value_at(terminals, i), NULL), records);
	}
	table_add(table, value_bytes(worktree, "name"));
	table_add(table, value_bytes(worktree, "branch"));
	if (value_bool(worktree, "missing"))
		table_add(table, bytes_of("missing"));
	else
		add_count(table, worktree, "dirty");
	add_count(table, worktree, "unpushed");
	table_add(table, buf_bytes(&ids));
}

static int list(struct invocation *in, const char *repo, struct error *err)
{
	AUTO(table_free)
	struct table table = table_new(WORDS("NAME", "BRANCH", "DIRTY", "UNPUSHED", "TERMINALS"));
	AUTO(message_free) struct message reply = { 0 }, terminals = { 0 };
	AUTO(pack_free) struct pack args = { 0 }, brief = { 0 };

	pack_exact(&args, "repo", repo);
	if (rpc_call(&in->padi, VERB_WORKTREE_LIST, &args, RPC_FOREVER, &reply, err) < 0)
		return -1;
	value *worktrees = value_get(reply.body, "worktrees");
	pack_bool(&brief, "brief", true);
	if (!flag_value(in, "json") &&
	    rpc_call(&in->padi, VERB_LIST, &brief, RPC_ANSWER_MS, &terminals, err) < 0)
		return -1;
	for (size_t i = 0; i < value_count(worktrees); i++)
		add_row(&table, value_at(worktrees, i), value_get(terminals.body, "terminals"));
	if (flag_value(in, "json"))
		output_json(worktrees);
	else if (value_count(worktrees))
		table_print(&table);
	else
		output_line(bytes_of("no worktrees."));
	return 0;
}

/* Append the first few names, and the number of the others. */
static void join_names(value *names, bool has_more, struct buf *out)
{
	enum { NAMED_MAX = 8 };

	for (size_t i = 0; i < MIN(value_count(names), NAMED_MAX); i++) {
		AUTO(freep) char *name = value_strdup(value_at(names, i), NULL);

		buf_printf(out, "%s%s", i ? ", " : "", name ? name : "");
	}
	if (value_count(names) > NAMED_MAX)
		buf_printf(out, " and %s%zu more", has_more ? "at least " : "",
		           value_count(names) - NAMED_MAX);
}

static void report_contents(const struct invocation *in, value *result)
{
	value *ignored = value_get(result, "ignored"), *rescued = value_get(result, "rescued");
	AUTO(freep) char *folder = value_strdup(ignored, "savedIn");
	AUTO(buf_free) struct buf deleted = { 0 }, saved = { 0 };

	join_names(value_get(ignored, "deleted"), value_bool(ignored, "truncated"), &deleted);
	join_names(value_get(ignored, "saved"), value_bool(ignored, "truncated"), &saved);
	if (deleted.len)
		output_trailer(in, "deleted its ignored %s", buf_str(&deleted));
	if (folder)
		output_trailer(in, "saved its ignored %s in %s", buf_str(&saved), folder);
	for (size_t i = 0; i < value_count(rescued); i++) {
		AUTO(freep) char *git_dir = value_strdup(value_at(rescued, i), "gitDir");
		AUTO(freep) char *branch = value_strdup(value_at(rescued, i), "branch");

		output_trailer(in, "kept unpushed commits in %s%s%s", git_dir,
		               branch ? " on branch " : "", branch ? branch : "");
	}
}

static int remove_named(struct invocation *in, const struct caller *caller, const char *name,
                        struct error *err)
{
	AUTO(message_free) struct message reply = { 0 };
	AUTO(pack_free) struct pack args = { 0 };

	pack_exact(&args, "repo", caller->directory);
	pack_strv(&args, "callerEnv", &caller->env);
	pack_exact(&args, "name", name);
	pack_bool(&args, "force", flag_value(in, "force"));
	if (rpc_call(&in->padi, VERB_WORKTREE_REMOVE, &args, RPC_FOREVER, &reply, err) < 0)
		return -1;
	if (flag_value(in, "json"))
		output_json(reply.body);

	AUTO(freep) char *path = value_strdup(reply.body, "path");
	AUTO(freep) char *branch = value_strdup(reply.body, "branch");
	if (branch)
		output_trailer(in, "removed %s · %s branch %s", path,
		               value_bool(reply.body, "branchDeleted") ? "deleted" : "kept",
		               branch);
	else
		output_trailer(in, "removed %s", path);
	report_contents(in, reply.body);
	return 0;
}

static bool contains(const char *worktree, const char *directory)
{
	AUTO(freep) char *inside = xasprintf("%s/", directory);
	AUTO(freep)
	char *part = xasprintf("%s%s/", *worktree == '/' ? "" : "/.worktrees/", worktree);

	return strstr(inside, part);
}

/* A refusal does not stop the other removals. A worktree that contains our directory goes last, as
 * that path is how padi finds the repository. */
static int remove_all(struct invocation *in, const struct caller *caller, struct error *err)
{
	int status = 0;

	for (int last = false; last <= true; last++) {
		for (size_t i = 1; i < in->words.count; i++) {
			const char *name = in->words.items[i];

			if (contains(name, caller->directory) != last ||
			    remove_named(in, caller, name, err) == 0)
				continue;
			if (in->padi.fd < 0 || err->kind == ERR_NOT_A_REPOSITORY)
				return -1;
			output_complaint("%s", err->message);
			status = 1;
		}
	}
	return status;
}

static int run(struct invocation *in, struct error *err)
{
	const char *kolu = endpoint_kolu(&in->endpoint);
	bool lists =
	        streq(in->words.items[0], "ls") && in->words.count == 1 && !flag_value(in, "force");
	bool removes =
	        streq(in->words.items[0], "rm") && in->words.count > 1 && !strv_has(&in->words, "");

	if (!lists && !removes)
		return FAIL(err, ERR_USAGE,
		            "use `%s worktree ls` or `%s worktree rm NAME... [--force]`; "
		            "`%s create --worktree NAME` makes one",
		            kolu, kolu, kolu);
	AUTO(caller_free) struct caller caller = { 0 };
	if (endpoint_caller(&in->endpoint, flag_value(in, "repo"), &caller, err) < 0)
		return -1;
	int status = lists ? list(in, caller.directory, err) : remove_all(in, &caller, err);
	if (status < 0 && err->kind == ERR_NOT_A_REPOSITORY && !flag_value(in, "repo"))
		return FAIL(err, ERR_NOT_A_REPOSITORY,
		            "%.800s is not in a git repository; name one with --repo PATH",
		            caller.directory);
	return status;
}

COMMAND(worktree, GROUP_AGENTS, 60) = {
	.words = { "ls | rm NAME...", .min = 1, .max = WORDS_ANY },
	.summary = "List a repository's worktrees, or remove some",
	.details = "rm refuses one with edits, unpushed commits or a terminal in it. The branch "
	           "goes too,\n"
	           "if kolu made it and no commit is lost with it.",
	.example = "kolu worktree rm fix-parser",
	.flags = FLAGS({ "repo", "PATH", "the repository (default: here)", false },
	               { "force", NULL, "remove it anyway, with its edits; commits are kept",
	                 false },
	               JSON_FLAG),
	.run = run,
};

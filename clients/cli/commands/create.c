/* `kolu create`. */
#include <sys/ioctl.h>
#include <unistd.h>

#include "clients/cli/attach/attach.h"
#include "clients/common/output.h"
#include "proto/lib/id.h"
#include "proto/screen/screen.h"
#include "proto/verbs/worktree_name.h"

static int pack_placement(const struct invocation *in, struct pack *args, struct error *err)
{
	const char *parent = flag_value(in, "parent");

	if (!parent == !flag_value(in, "toplevel"))
		return FAIL(err, ERR_USAGE,
		            "create needs exactly one of --toplevel and --parent ID");
	pack_map(args, "placement");
	pack_str(args, "kind", parent ? "child-of" : "toplevel");
	pack_exact(args, "parentId", parent);
	pack_end(args);
	return 0;
}

static int pack_environment(const struct invocation *in, struct pack *args, struct error *err)
{
	AUTO(strv_free) struct strv given = { 0 }, env = { 0 };

	flag_values(in, "env", &given);
	for (size_t i = 0; i < given.count; i++) {
		const char *text = given.items[i];

		if (*text == '=')
			return FAIL(err, ERR_USAGE, "--env needs a name before the =");
		if (strchr(text, '='))
			env_put(&env, text);
		else if (getenv(text))
			env_set(&env, text, getenv(text));
		else
			return FAIL(err, ERR_USAGE, "--env %.80s: that variable is not set here",
			            text);
	}
	pack_strv(args, "env", &env);
	return 0;
}

static int pack_directory(struct invocation *in, struct pack *args, struct error *err)
{
	const char *worktree = flag_value(in, "worktree");

	if (worktree && flag_value(in, "cwd"))
		return FAIL(err, ERR_USAGE,
		            "--cwd excludes --worktree, which is where the terminal starts");
	if (!worktree && (flag_value(in, "repo") || flag_value(in, "base")))
		return FAIL(err, ERR_USAGE, "--%s needs --worktree NAME",
		            flag_value(in, "repo") ? "repo" : "base");
	if (worktree && worktree_name_check(worktree, err) < 0)
		return -1;
	if (worktree && !flag_value(in, "repo") && !endpoint_sees_caller(&in->endpoint))
		return FAIL(err, ERR_USAGE,
		            "with --host, --worktree needs --repo PATH on that host");
	const char *key = worktree ? "repo" : "cwd";
	AUTO(caller_free) struct caller caller = { 0 };
	if (rpc_caller(&in->padi, flag_value(in, key), &caller, err) < 0)
		return -1;
	caller_pack(&caller, args);
	pack_exact(args, key, caller.directory);
	if (!worktree && !streq(caller.logical, caller.directory))
		pack_exact(args, "pwd", caller.logical);
	pack_exact(args, "worktree", worktree);
	pack_exact(args, "base", flag_value(in, "base"));
	return 0;
}

/* So that the command starts at the size at which it will be shown. */
static void pack_window_size(struct pack *args)
{
	struct winsize size = { 0 };

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0 || size.ws_col < SCREEN_COLS_MIN ||
	    !size.ws_row)
		return;
	pack_int(args, "cols", MIN(size.ws_col, SCREEN_COLS_MAX));
	pack_int(args, "rows", MIN(size.ws_row, SCREEN_ROWS_MAX));
}

static int pack_request(struct invocation *in, struct pack *args, struct error *err)
{
	const char *size = flag_value(in, "size");
	char id[ID_SIZE];

	if (flag_value(in, "attach") && flag_value(in, "json"))
		return FAIL(err, ERR_USAGE, "give --attach or --json, not both");
	if (flag_value(in, "attach") && attach_check(in, err) < 0)
		return -1;
	if (flag_value(in, "attach") && !size)
		pack_window_size(args);
	if (flag_value(in, "no-shell") && !in->words.count)
		return FAIL(err, ERR_USAGE, "--no-shell needs a command after --");
	if (flag_value(in, "restart") && !in->words.count)
		return FAIL(err, ERR_USAGE, "--restart needs a command after --");
	if (pack_placement(in, args, err) < 0 || pack_environment(in, args, err) < 0 ||
	    (size && arguments_pack_size(size, args, err) < 0) || pack_directory(in, args, err) < 0)
		return -1;
	id_new(id);
	pack_str(args, "id", id);

	pack_strv(args, "argv", &in->words);
	pack_bool(args, "noShell", flag_value(in, "no-shell"));
	pack_bool(args, "tmux", flag_value(in, "tmux"));
	pack_bool(args, "restart", flag_value(in, "restart"));
	pack_exact(args, "name", flag_value(in, "name"));
	pack_exact(args, "prompt", flag_value(in, "prompt"));
	pack_str(args, "intent", flag_value(in, "intent"));
	return 0;
}

static void report(const struct invocation *in, value *created)
{
	AUTO(freep)
	char *parent = value_strdup(created, "parentId"), *ran = value_strdup(created, "ran");
	AUTO(freep) char *worktree = value_strdup(value_get(created, "worktree"), "path");
	AUTO(freep) char *start = value_strdup(value_get(created, "base"), "summary");
	AUTO(freep)
	char *pending = value_strdup(created, "pending"), *failed = value_strdup(created, "failed");

	output_json_keys(
	        in, created,
	        WORDS("id", "worktree", "base", "warning", "ran", "pending", "failed", "ticket"));
	if (!value_get(created, "id"))
		return;
	if (!flag_value(in, "json"))
		output_line(value_bytes(created, "id"));
	output_warning(in, created, "warning");
	output_trailer(in, "created %.8s · %s%.8s%s%s%s%.200s", result_id(created),
	               parent ? "split of " : "top-level", parent ? parent : "",
	               worktree ? " · worktree " : "", worktree ? worktree : "",
	               pending ? " · will run "
	               : ran   ? " · ran "
	                       : "",
	               ran ? ran : "");
	if (failed)
		output_complaint("%s", failed);
	if (pending)
		output_trailer(in, "the command has not started yet: %s", pending);
	if (start)
		output_trailer(in, "%s", start);
}

static int run(struct invocation *in, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(message_free) struct message reply = { 0 };

	if (pack_request(in, &args, err) < 0)
		return -1;
	/* A checkout and its hooks can take any time. */
	if (rpc_call(&in->padi, VERB_CREATE, &args,
	             flag_value(in, "worktree") ? RPC_FOREVER : RPC_ANSWER_MS, &reply, err) < 0) {
		if (err->kind == ERR_STOPPED_PARTWAY)
			report(in, value_get(in->padi.refusal.error, "landed"));
		return -1;
	}
	report(in, reply.body);
	AUTO(freep) char *id = value_strdup(reply.body, "id");

	return id && flag_value(in, "attach") ? attach_show(in, id, err) : 0;
}

COMMAND(create, GROUP_TERMINALS, 20) = {
	.words = { "[-- COMMAND...]", .max = WORDS_ANY },
	.summary = "Start a terminal in the background, and print its id",
	.details = "It runs your shell. COMMAND is run at the first prompt, as if typed, so the\n"
	           "terminal outlives it. Exactly one of --toplevel and --parent is required.",
	.example = "id=$(kolu create --toplevel --name build -- make -j8)",
	.flags = FLAGS({ "toplevel", NULL, "give it no parent", false },
	               { "parent", "ID", "make it a split of that terminal", false },
	               { "cwd", "DIR", "start there (default: here)", false },
	               { "worktree", "NAME",
	                 "start in a new git worktree, on branch NAME: a remote's, or new", false },
	               { "repo", "PATH", "the repository of that worktree (default: here)", false },
	               { "base", "REF",
	                 "where that branch starts (default: origin's default branch)", false },
	               { "name", "NAME",
	                 "a unique name, to use as its id (default: the worktree's)", false },
	               { "intent", "TEXT", "what it is for", false },
	               { "prompt", "TEXT", "queue this for the agent that COMMAND starts", false },
	               { "size", "COLSxROWS", "default 80x24", false },
	               { "env", "NAME[=VALUE]", "set a variable, or pass on one of yours", true },
	               { "no-shell", NULL, "run COMMAND directly; the terminal ends with it",
	                 false },
	               { "restart", NULL, "run COMMAND again at each wake and restore", false },
	               TMUX_FLAG, { "attach", NULL, "then show it in this window", false },
	               JSON_FLAG),
	.run = run,
};

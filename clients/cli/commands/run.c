/* `kolu run`. Whatever goes wrong here, the program is started, and never twice.
 *
 * It attaches to a detached terminal of the same command, or creates one. If kolu is not wanted, or
 * fails before the program has started, it executes the program directly. */
#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <unistd.h>

#include "clients/cli/viewer/viewer.h"
#include "clients/common/output.h"
#include "proto/lib/fd.h"

enum { ANSWER_MS = 4000, TRIES = 3 };
/* Results besides exit statuses and -1. TAKEN means that another window got the terminal first. */
enum { NOT_STARTED = -3, TAKEN = -4 };

/* In the background a viewer would get SIGTTOU as it set raw mode, though the program may not. */
static bool is_in_background(void)
{
	pid_t foreground = tcgetpgrp(STDIN_FILENO);

	return foreground > 0 && foreground != getpgrp();
}

static bool should_run_directly(const struct endpoint *endpoint)
{
	const char *inside = getenv("KAVAL_TERMINAL_ID"), *disabled = getenv("KOLU_DISABLE");

	return !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) || !isatty(STDERR_FILENO) ||
	       is_in_background() || (inside && *inside && endpoint_sees_caller(endpoint)) ||
	       (disabled && *disabled && !streq(disabled, "0"));
}

static const char *user_shell(const char *shell)
{
	const struct passwd *user = shell && *shell ? NULL : getpwuid(geteuid());

	return shell && *shell ? shell : user && *user->pw_shell ? user->pw_shell : "/bin/sh";
}

/* reason, if not NULL, is why kolu could not be used. */
static int exec_directly(struct strv *argv, const char *reason)
{
	if (!argv->count)
		strv_add(argv, user_shell(getenv("SHELL")));
	if (reason)
		output_complaint("running %s without kolu: %s", argv->items[0], reason);
	execvp(argv->items[0], argv->items);
	int cause = errno;
	output_complaint("cannot run %s: %s", argv->items[0], strerror(cause));
	return cause == ENOENT ? 127 : 126;
}

static int run_directly(struct invocation *in, struct error *err)
{
	int status = endpoint_run_program(&in->endpoint, &in->words, err);

	return status == ENDPOINT_HERE ? exec_directly(&in->words, NULL) : status;
}

static void pack_command(const struct invocation *in, const char *cwd, struct pack *args)
{
	pack_exact(args, "name", flag_value(in, "name"));
	pack_strv(args, "argv", &in->words);
	pack_exact(args, "cwd", cwd);
}

/* Leaves id empty if there is none. */
static int find_detached(struct invocation *in, const char *cwd, char *id, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(message_free) struct message reply = { 0 };

	pack_command(in, cwd, &args);
	if (rpc_call(&in->padi, VERB_FIND_RUN, &args, ANSWER_MS, &reply, err) < 0)
		return -1;
	id_copy(id, result_id(reply.body));
	return 0;
}

/* Returns 0 if the program has been started, else NOT_STARTED. The `ticket` is a file that the new
 * process removes just before its exec, so if we remove it first, there will be no exec. On another
 * host we cannot make that file, and only a refusal proves that nothing was started. */
static int create(struct invocation *in, struct viewer *viewer, const struct caller *caller,
                  char *id, struct error *err)
{
	const char *sockets = in->endpoint.root.sockets;
	AUTO(pack_free) struct pack args = { 0 };

	id_new(id);
	AUTO(freep) char *ticket = xasprintf("%s/ticket-%s", sockets ? sockets : "/tmp", id);
	pack_str(&args, "id", id);
	pack_map(&args, "placement");
	pack_str(&args, "kind", "toplevel");
	pack_end(&args);
	pack_bool(&args, "transparent", true);
	pack_command(in, caller->directory, &args);
	caller_pack(caller, &args);
	viewer_describe(viewer, &args);
	if (!endpoint_sees_caller(&in->endpoint)) {
		bool answered =
		        rpc_call(&in->padi, VERB_CREATE, &args, RPC_ANSWER_MS, NULL, err) == 0;

		return answered || !in->padi.refusal.error || err->kind == ERR_UNANSWERED
		               ? 0
		               : NOT_STARTED;
	}

	pack_exact(&args, "ticket", ticket);
	AUTO(closep) int fd = open(ticket, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0) {
		error_set_system(err, "cannot write %s", ticket);
		return NOT_STARTED;
	}
	if (rpc_call(&in->padi, VERB_CREATE, &args, ANSWER_MS, NULL, err) == 0)
		return 0;
	return unlink(ticket) == 0 || err->kind == ERR_BAD_PROGRAM ? NOT_STARTED : 0;
}

static int find_or_create(struct invocation *in, struct viewer *viewer, const struct caller *caller,
                          bool may_reuse, struct error *err)
{
	/* Without a name, do not join a terminal that another window shows. */
	struct view view = { .pauses_at_exit = true, .exclusive = !flag_value(in, "name") };

	if (may_reuse && find_detached(in, caller->directory, view.id, err) < 0)
		return NOT_STARTED;
	view.from_start = !*view.id;
	if (view.from_start && create(in, viewer, caller, view.id, err) < 0)
		return may_reuse && err->kind == ERR_NAME_TAKEN ? TAKEN : NOT_STARTED;
	int status = viewer_show(viewer, &view, err);
	return status < 0 && err->kind == ERR_ATTACHED ? TAKEN : status;
}

/* Find an argument such as /dev/fd/63, from the shell's <(command). It would not work in a
 * terminal, whose program inherits none of our descriptors. */
static const char *inherited_path(const struct strv *argv)
{
	for (size_t i = 1; i < argv->count; i++) {
		const char *word = argv->items[i], *equals = strchr(word, '=');

		word = *word == '-' && equals ? equals + 1 : word;
		if ((starts_with(word, "/dev/fd/") || starts_with(word, "/proc/self/fd/")) &&
		    strtol(strrchr(word, '/') + 1, NULL, 10) > STDERR_FILENO)
			return word;
	}
	return NULL;
}

static int run_in_terminal(struct invocation *in, struct error *err)
{
	AUTO(caller_free) struct caller caller = { 0 };
	int status = TAKEN;

	if (inherited_path(&in->words)) {
		error_set(err, ERR_USAGE, "%.40s exists only here", inherited_path(&in->words));
		return NOT_STARTED;
	}
	in->padi.handshake_ms = ANSWER_MS;
	if (rpc_open(&in->padi, err) < 0)
		return NOT_STARTED;
	endpoint_share_login(&in->endpoint, true);
	if (endpoint_caller(&in->endpoint, NULL, &caller, err) < 0)
		return NOT_STARTED;
	if (!in->words.count)
		strv_add(&in->words, user_shell(env_get(&caller.env, "SHELL")));
	struct viewer *viewer = viewer_open(in, err);
	if (!viewer)
		return NOT_STARTED;
	/* Another `kolu run` may get to a terminal between our finding it and attaching. */
	for (int i = 0; i < TRIES && status == TAKEN; i++)
		status = find_or_create(in, viewer, &caller, !flag_value(in, "new"), err);
	viewer_close(viewer);
	return status == TAKEN ? NOT_STARTED : status;
}

static int run(struct invocation *in, struct error *err)
{
	if (should_run_directly(&in->endpoint))
		return run_directly(in, err);
	AUTO(freep) char *agent = xstrdup(getenv("SSH_AUTH_SOCK"));
	int status = run_in_terminal(in, err);
	if (status != NOT_STARTED)
		return status;
	/* Without kolu, a program on another machine would have no terminal. */
	if (!endpoint_sees_caller(&in->endpoint)) {
		output_complaint("%s", err->message);
		return err->kind == ERR_BAD_PROGRAM ? 127 : 1;
	}
	if (agent)
		setenv("SSH_AUTH_SOCK", agent, true);
	/* If the program cannot be run, the exec will report that itself. */
	return exec_directly(&in->words, err->kind == ERR_BAD_PROGRAM ? NULL : err->message);
}

COMMAND(run, GROUP_TERMINALS, 10) = {
	.words = { "[--] [COMMAND...]", .max = WORDS_ANY, .end_flags = true },
	.summary = "Run a program here, so that it outlives this window",
	.details = "It looks and exits as it would without kolu. Closing the window detaches it, "
	           "and the\n"
	           "same command in the same directory brings it back. The default is your shell.",
	.example = "kolu run vim notes.txt",
	.flags = FLAGS({ "name", "NAME", "return to the terminal of this name, or start it",
	                 false },
	               { "new", NULL, "start another, even if one is detached", false }),
	.keeps_signals = true,
	.run = run,
};

/* `kolu run`. Whatever goes wrong here, the program is started, and never twice.
 *
 * It attaches to a detached terminal of the same command, takes one over from a window that no
 * longer answers, or creates one. If kolu is not wanted, or fails before the program has started,
 * it executes the program directly. */
#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <unistd.h>

#include "clients/cli/attach/session.h"
#include "clients/cli/viewer/window.h"
#include "clients/common/output.h"
#include "proto/config/config.h"
#include "proto/endpoint/tmux_paths.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/id.h"

enum { ANSWER_MS = 4000, TRIES = 3, EVICTED_MAX = 32 };
/* Results besides exit statuses and -1. TAKEN means that another window got the terminal first. */
enum { NOT_STARTED = -3, TAKEN = -4 };

/* In the background a viewer would get SIGTTOU as it set raw mode, though the program may not. */
static bool should_run_directly(const struct endpoint *endpoint)
{
	const char *inside = getenv("KAVAL_TERMINAL_ID"), *disabled = getenv("KOLU_DISABLE");

	return !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) || !isatty(STDERR_FILENO) ||
	       window_is_in_background() || (inside && *inside && endpoint_sees_caller(endpoint)) ||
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

/* Inside a kolu terminal, that terminal becomes the leader. Elsewhere there is none to be. */
static void add_tmux_to_path(const struct endpoint *endpoint)
{
	const char *tools = getenv("KOLU_TERMINAL_TOOLS_PATH"), *path = getenv("PATH");
	const char *slash = tools ? strrchr(tools, '/') : NULL;

	if (!slash || !path || !getenv("KAVAL_TERMINAL_ID") || !endpoint_sees_caller(endpoint)) {
		output_complaint(
		        "--tmux has no effect, as the program is not run in a kolu terminal");
		return;
	}
	AUTO(freep)
	char *longer =
	        xasprintf("%.*s/" TMUX_TOOLS_FOLDER ":%s", (int)(slash - tools), tools, path);

	setenv("PATH", longer, true);
}

static int run_directly(struct invocation *in, struct error *err)
{
	if (flag_value(in, "tmux"))
		add_tmux_to_path(&in->endpoint);
	int status = endpoint_run_program(&in->endpoint, &in->words, err);

	return status == ENDPOINT_HERE ? exec_directly(&in->words, NULL) : status;
}

static void pack_command(const struct invocation *in, const char *cwd, struct pack *args)
{
	pack_exact(args, "name", flag_value(in, "name"));
	pack_strv(args, "argv", &in->words);
	pack_exact(args, "cwd", cwd);
	pack_bool(args, "tmux", flag_value(in, "tmux"));
}

/* The terminal to return to. */
struct earlier_run {
	char id[ID_SIZE];      /* empty if there is none */
	bool is_watched;       /* a page or a read-only window shows it */
	char busy_id[ID_SIZE]; /* else one that another window shows; may be empty */
};

/* kaval asks the windows of all those terminals at once. */
static void take_over(struct invocation *in, value *shown, struct earlier_run *out)
{
	AUTO(rpc_close)
	struct rpc_client kaval = rpc_new_passive(&in->endpoint, DAEMON_KAVAL, ANSWER_MS);
	size_t count = MIN(value_count(shown), EVICTED_MAX);
	struct error ignored;

	if (!count || rpc_open(&kaval, &ignored) < 0)
		return;
	for (size_t i = 0; i < count && kaval.fd >= 0; i++) {
		AUTO(pack_free) struct pack args = { 0 };

		pack_value(&args, "id", value_at(shown, i));
		rpc_send(&kaval, VERB_VIEW_EVICT, &args, &ignored);
	}
	for (size_t i = 0; i < count && kaval.fd >= 0 && !*out->id; i++) {
		AUTO(message_free) struct message reply = { 0 };

		rpc_receive(&kaval, clock_now_ms() + RPC_ANSWER_MS, &reply, &ignored);
		AUTO(freep) char *id = value_strdup(value_at(shown, reply.id - 1), NULL);

		if (id && value_int(reply.body, "windows", 1) == 0)
			id_copy(out->id, id);
		out->is_watched = value_int(reply.body, "viewers", 0) > 0;
	}
}

static int find_earlier(struct invocation *in, const char *cwd, struct earlier_run *out,
                        struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(message_free) struct message reply = { 0 };

	*out = (struct earlier_run){ 0 };
	if (flag_value(in, "new"))
		return 0;
	pack_command(in, cwd, &args);
	if (rpc_call(&in->padi, VERB_FIND_RUN, &args, ANSWER_MS, &reply, err) < 0)
		return -1;
	value *shown = value_get(reply.body, "shown");
	AUTO(freep)
	char *busy_id = shown ? value_strdup(value_at(shown, 0), NULL)
	                      : value_strdup(reply.body, "claimed");

	id_copy(out->id, result_id(reply.body));
	take_over(in, shown, out);
	id_copy(out->busy_id, busy_id && !*out->id ? busy_id : "");
	return 0;
}

/* Returns 0 if the program has been started, else NOT_STARTED. The `ticket` is a file that the new
 * process removes just before its exec, so if we remove it first, there will be no exec. On another
 * host we cannot make that file, and only a refusal proves that nothing was started. */
static int create(struct invocation *in, struct session *session, const struct caller *caller,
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
	session_describe(session, &args);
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

static int show_or_create(struct invocation *in, struct session *session,
                          const struct caller *caller, struct earlier_run *earlier,
                          struct error *err)
{
	/* Without a name, do not join a terminal that another window shows. */
	struct session_start start = { earlier->id, !flag_value(in, "name") && !earlier->is_watched,
		                       .from_start = !*earlier->id };

	if (start.from_start && create(in, session, caller, earlier->id, err) < 0)
		return !flag_value(in, "new") && err->kind == ERR_NAME_TAKEN ? TAKEN : NOT_STARTED;
	int status = session_run(session, &start, err);
	return status < 0 && err->kind == ERR_ATTACHED ? TAKEN : status;
}

static struct session_options read_options(void)
{
	AUTO(config_free) struct config config = { 0 };

	config_load(&config);
	return (struct session_options){ .is_run = true,
		                         .control_key = config.values[CONFIG_RUN_KEY].chord,
		                         .attach_key = config.values[CONFIG_ATTACH_KEY].chord,
		                         .notifies = config.values[CONFIG_NOTIFY_WINDOW].on };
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
	struct session_options options = read_options();
	struct earlier_run earlier;

	if (find_earlier(in, caller.directory, &earlier, err) < 0)
		return NOT_STARTED;
	if (*earlier.busy_id)
		output_complaint("%.40s is already running here, as %.8s in another window; this "
		                 "is a new one",
		                 basename(in->words.items[0]), earlier.busy_id);
	struct session *session = session_open(in, &options, err);
	if (!session)
		return NOT_STARTED;
	/* Another `kolu run` may get to a terminal between our finding it and attaching. */
	for (int i = 0; i < TRIES && status == TAKEN; i++)
		status = i && find_earlier(in, caller.directory, &earlier, err) < 0
		                 ? NOT_STARTED
		                 : show_or_create(in, session, &caller, &earlier, err);
	session_close(session);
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
	               { "new", NULL, "start another, even if one is detached", false }, TMUX_FLAG),
	.keeps_signals = true,
	.run = run,
};

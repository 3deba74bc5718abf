#include "clients/cli/codex_terminal.h"

#include <poll.h>
#include <unistd.h>

#include "clients/common/argument_parser.h"
#include "proto/lib/clock.h"
#include "proto/lib/process.h"

#define VARIABLE "KAVAL_TERMINAL_ID"

enum {
	ANCESTORS_MAX = 64,
	PAIRING_MS = 3000, /* for padi to find the conversation of a first prompt */
	POLL_MS = 50,
};

static bool is_codex_daemon(pid_t pid)
{
	static const char FLAG[] = "\0--managed-daemon";
	AUTO(buf_free) struct buf words = { 0 };

	return process_read(pid, "cmdline", 64 * KIB, &words) == 0 &&
	       memmem(buf_str(&words), words.len, FLAG, sizeof FLAG);
}

static bool is_under_codex_daemon(void)
{
	struct process_stat stat = { .parent = getppid() };

	for (int i = 0; i < ANCESTORS_MAX && stat.parent > 1; i++) {
		if (is_codex_daemon(stat.parent))
			return true;
		/* Stop at the keeper: it is the ancestor of every terminal, whatever started it. */
		if (process_stat(stat.parent, &stat) < 0 || streq(stat.name, "pty-keeper"))
			break;
	}
	return false;
}

/* A subagent has its own thread id but its parent's session id, so both are tried. */
static bool has_our_conversation(value *record)
{
	AUTO(freep) char *id = value_strdup(value_get(record, "agent"), "sessionId");
	const char *thread = getenv("CODEX_THREAD_ID"), *session = getenv("CODEX_SESSION_ID");

	return id && *id && (streq_ptr(id, thread) || streq_ptr(id, session));
}

/* *out is the caller's. */
static int find_own(struct rpc_client *padi, char **out, struct error *err)
{
	int64_t deadline_ms = clock_now_ms() + PAIRING_MS;

	do {
		AUTO(message_free) struct message reply = { 0 };

		if (rpc_call(padi, VERB_LIST, NULL, RPC_ANSWER_MS, &reply, err) < 0)
			return -1;
		value *records = value_get(reply.body, "terminals");
		for (size_t i = 0; i < value_count(records); i++) {
			if (has_our_conversation(value_at(records, i))) {
				*out = value_strdup(value_at(records, i), "id");
				return 0;
			}
		}
		poll(NULL, 0, POLL_MS);
	} while (getenv("CODEX_THREAD_ID") && clock_now_ms() < deadline_ms);
	return FAIL(
	        err, ERR_OWN_TERMINAL_UNKNOWN,
	        "$" VARIABLE " comes from Codex's shared daemon and may name another terminal, "
	        "and none shows this conversation; give a terminal's name or a prefix of its id");
}

static bool changes_terminal(const struct invocation *in, const char *id)
{
	if (!(in->command->id & ID_MODIFIED))
		return false;
	return strstr(in->command->words.usage, "ID...") ? strv_has(&in->words, id)
	                                                 : streq(in->words.items[0], id);
}

int codex_terminal_correct(struct invocation *in, struct error *err)
{
	const char *inherited = getenv(VARIABLE), *parent = flag_value(in, "parent");
	AUTO(freep) char *own = NULL;

	if (!inherited || in->endpoint.remote.host)
		return 0;
	bool is_parent = parent && streq(parent, inherited);
	bool is_target = changes_terminal(in, inherited);
	bool may_ignore_self = flag_value(in, "ignore-self") ||
	                       (streq(in->command->name, "surface") && in->words.count &&
	                        streq(in->words.items[0], "watch_open"));

	if ((!is_parent && !is_target && !may_ignore_self) || !is_under_codex_daemon())
		return 0;
	if (find_own(&in->padi, &own, err) < 0)
		return -1;
	/* The shell has expanded the variable, so we cannot tell which of the two is meant. */
	if (is_target && !streq(own, inherited))
		return FAIL(err, ERR_OWN_TERMINAL_UNKNOWN,
		            "in this Codex, $" VARIABLE
		            " names another terminal; give %.8s for its "
		            "own, or %.8s if that other one is meant",
		            own, inherited);
	for (size_t i = 0; is_parent && i < in->given.count; i++) {
		if (starts_with(in->given.items[i], "parent=")) {
			free(in->given.items[i]);
			in->given.items[i] = xasprintf("parent=%s", own);
		}
	}
	setenv(VARIABLE, own, true);
	return 0;
}

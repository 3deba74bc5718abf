#include "clients/cli/completion/candidates.h"

#include "clients/common/theme.h"
#include "clients/remote/hosts.h"
#include "proto/lib/clock.h"
#include "proto/lib/id.h"
#include "proto/lib/utf8.h"

enum { HINT_MAX = 70 };
#define ANSWER_MS ((int)clock_env_ms("KOLU_TEST_COMPLETION_MS", 1000))

static const char KEYS[] = "Enter Tab Escape Space Backspace Up Down Right Left Home End PageUp "
                           "PageDown Delete Insert Shift-Tab Shift-Enter C-c C-d C-l C-z "
                           "F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12";

void candidates_free(struct candidates *o)
{
	strv_free(&o->texts);
	strv_free(&o->hints);
	strv_free(&o->line.given);
	strv_free(&o->line.words);
}

void candidates_add(struct candidates *o, const char *text, const char *hint)
{
	AUTO(buf_free) struct buf shown = { 0 };
	size_t len = hint ? utf8_whole_length(bytes_of(hint), HINT_MAX) : 0;

	/* A control character would break the answer's lines, or act on the terminal. */
	utf8_printable(&shown, bytes_of(text));
	if (!starts_with(text, o->word + o->prefix_len) || !streq(buf_str(&shown), text))
		return;
	strv_take(&o->texts, xasprintf("%.*s%s", (int)o->prefix_len, o->word, text));

	shown.len = 0;
	utf8_printable(&shown, (struct bytes){ (const uint8_t *)hint, len });
	strv_take(&o->hints, xasprintf("%s%s", buf_str(&shown), hint && hint[len] ? "…" : ""));
}

void candidates_add_flag(struct candidates *o, const char *dashes, const char *name,
                         const char *hint)
{
	AUTO(freep) char *flag = xasprintf("%s%s", dashes, name);

	candidates_add(o, flag, hint);
}

void candidates_add_each(struct candidates *o, const char *list, const char *separators)
{
	AUTO(freep) char *copy = xstrdup(list);

	for (char *rest = copy, *word; (word = strsep(&rest, separators));)
		if (*word)
			candidates_add(o, word, NULL);
}

static bool is_usable_by(const struct command *c, value *terminal)
{
	return !c || !(c->id & (value_is(terminal, "state", "active") ? ID_INACTIVE : ID_ACTIVE));
}

/* A terminal is completed to its name if that matches, and otherwise to its id. */
static void complete_terminal(struct candidates *o, value *terminal)
{
	AUTO(freep) char *id = value_strdup(terminal, "id");
	AUTO(freep) char *name = value_strdup(terminal, "name");
	AUTO(freep) char *cwd = value_strdup(terminal, "cwd");
	AUTO(freep) char *state = value_strdup(terminal, "state");
	AUTO(freep) char *program = value_strdup(value_get(terminal, "foreground"), "name");
	size_t typed = strlen(o->word + o->prefix_len), before = o->texts.count;

	if (!id || !state || strlen(id) < ID_SHORT_LEN)
		return;
	AUTO(freep) char *hint = xasprintf("%s · %s", program ? program : state, cwd ? cwd : "");
	if (name)
		candidates_add(o, name, hint);
	if (typed <= ID_SHORT_LEN)
		id[ID_SHORT_LEN] = '\0';
	if (o->texts.count == before)
		candidates_add(o, id, hint);
}

/* Completion starts no daemon and no ssh, and does not wait long for a daemon that hangs. */
static int ask_padi(const struct candidates *o, enum verb_id verb, struct pack *args,
                    struct message *reply)
{
	int64_t deadline_ms = clock_now_ms() + ANSWER_MS;
	static struct endpoint endpoint;
	struct error ignored;

	if (flag_value(&o->line, "host") ||
	    endpoint_choose(flag_value(&o->line, "socket"), flag_value(&o->line, "state-root"),
	                    NULL, &endpoint, &ignored) < 0)
		return -1;
	AUTO(rpc_close) struct rpc_client padi = rpc_new_passive(&endpoint, DAEMON_PADI, ANSWER_MS);
	padi.read_only = true;
	if (rpc_open(&padi, &ignored) < 0)
		return -1;
	return rpc_call_once(&padi, verb, args, deadline_ms, reply, &ignored);
}

static void complete_terminals(struct candidates *o)
{
	AUTO(message_free) struct message reply = { 0 };
	AUTO(pack_free) struct pack args = { 0 };

	pack_bool(&args, "all", true);
	pack_bool(&args, "brief", true);
	if (ask_padi(o, VERB_LIST, &args, &reply) < 0)
		return;
	value *terminals = value_get(reply.body, "terminals");
	for (size_t i = 0; i < value_count(terminals); i++)
		if (is_usable_by(o->line.command, value_at(terminals, i)))
			complete_terminal(o, value_at(terminals, i));
}

static void complete_worktrees(struct candidates *o)
{
	const char *given = flag_value(&o->line, "repo");
	AUTO(freep) char *repo = realpath(given ? given : ".", NULL);
	AUTO(message_free) struct message reply = { 0 };
	AUTO(pack_free) struct pack args = { 0 };

	if (!repo)
		return;
	pack_exact(&args, "repo", repo);
	if (ask_padi(o, VERB_WORKTREE_LIST, &args, &reply) < 0)
		return;
	value *worktrees = value_get(reply.body, "worktrees");
	for (size_t i = 0; i < value_count(worktrees); i++) {
		AUTO(freep) char *name = value_strdup(value_at(worktrees, i), "name");

		if (name)
			candidates_add(o, name, NULL);
	}
}

static void complete_hosts(struct candidates *o)
{
	AUTO(strv_free) struct strv hosts = { 0 };
	struct error ignored;

	hosts_load(&hosts, &ignored);
	for (size_t i = 0; i < hosts.count; i++)
		candidates_add(o, hosts.items[i], NULL);
}

static void complete_agent_states(struct candidates *o)
{
	const char *comma = strrchr(o->word + o->prefix_len, ',');

	if (comma)
		o->prefix_len = (size_t)(comma + 1 - o->word);
	candidates_add(o, "working", "the agent is at work");
	candidates_add(o, "awaiting", "the agent is blocked on a person");
	candidates_add(o, "waiting", "the agent's turn is over");
}

static void complete_themes(struct candidates *o)
{
	for (const struct theme *t = themes; t->name; t++) {
		candidates_add(o, t->name, NULL);
		if (t->alias)
			candidates_add(o, t->alias, t->name);
	}
}

void candidates_add_values(struct candidates *o, const char *flag, const char *placeholder)
{
	if (streq(placeholder, "ID")) {
		complete_terminals(o);
	} else if (streq(placeholder, "NAME") && o->line.command == command_find("worktree")) {
		complete_worktrees(o);
	} else if (streq(placeholder, "HOST") || streq(flag, "host")) {
		complete_hosts(o);
	} else if (streq(placeholder, "DIR") || streq(flag, "repo")) {
		o->kind = COMPLETE_DIRECTORIES;
	} else if (streq(placeholder, "FILE") || streq(placeholder, "PATH")) {
		o->kind = COMPLETE_FILES;
	} else if (streq(placeholder, "COMMAND")) {
		o->kind = COMPLETE_COMMANDS;
	} else if (streq(placeholder, "SHELL")) {
		candidates_add_each(o, "bash zsh fish", " ");
	} else if (streq(placeholder, "KEY")) {
		candidates_add_each(o, KEYS, " ");
	} else if (streq(placeholder, "THEME")) {
		complete_themes(o);
	} else if (streq(flag, "states")) {
		complete_agent_states(o);
	} else if (streq(flag, "until")) {
		candidates_add(o, "idle:", "no output for so many ms");
		candidates_add(o, "match:", "output that matches a pattern");
		o->partial = o->texts.count;
		candidates_add(o, "exit", "the terminal's end");
		complete_agent_states(o);
	} else if (strchr(placeholder, '|')) {
		candidates_add_each(o, placeholder, "|");
	}
}

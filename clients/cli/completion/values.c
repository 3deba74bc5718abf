/* The values that a flag or a word can take. */
#include "clients/cli/completion/offer.h"
#include "clients/common/arguments.h"
#include "clients/common/theme.h"
#include "clients/remote/hosts.h"
#include "proto/lib/clock.h"

enum { SHORT_ID = 8 };
#define PATIENCE_MS ((int)clock_env_ms("KOLU_TEST_COMPLETION_MS", 1000))

static const char KEYS[] = "Enter Tab Escape Space Backspace Up Down Right Left Home End PageUp "
                           "PageDown Delete Insert Shift-Tab Shift-Enter C-c C-d C-l C-z "
                           "F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12";

static bool is_usable_by(const struct command *c, value *terminal)
{
	return !c || !(c->id & (value_is(terminal, "state", "active") ? ID_INACTIVE : ID_ACTIVE));
}

/* One with a name is offered by its id only once that has been begun. */
static void offer_terminal(struct offer *o, value *terminal)
{
	AUTO(freep) char *id = value_strdup(terminal, "id");
	AUTO(freep) char *name = value_strdup(terminal, "name");
	AUTO(freep) char *cwd = value_strdup(terminal, "cwd");
	AUTO(freep) char *state = value_strdup(terminal, "state");
	AUTO(freep) char *program = value_strdup(value_get(terminal, "foreground"), "name");
	size_t typed = strlen(o->word + o->lead), before = o->candidates.count;

	if (!id || !state || strlen(id) < SHORT_ID)
		return;
	AUTO(freep) char *hint = xasprintf("%s · %s", program ? program : state, cwd ? cwd : "");
	if (name)
		offer_word(o, name, hint);
	if (typed <= SHORT_ID)
		id[SHORT_ID] = '\0';
	if (o->candidates.count == before)
		offer_word(o, id, hint);
}

/* A key press starts no daemon and no ssh, and waits for no daemon that is stuck. */
static int ask_padi(const struct offer *o, enum verb_id verb, struct pack *args,
                    struct message *reply)
{
	int64_t deadline_ms = clock_now_ms() + PATIENCE_MS;
	static struct endpoint endpoint;
	struct error ignored;

	if (flag_value(&o->line, "host") ||
	    endpoint_choose(flag_value(&o->line, "socket"), flag_value(&o->line, "state-root"),
	                    NULL, &endpoint, &ignored) < 0)
		return -1;
	AUTO(link_close) struct link padi = link_new(&endpoint, DAEMON_PADI);
	padi.starting = START_NEVER;
	padi.handshake_ms = PATIENCE_MS;
	padi.checks = LINK_CHECKS_NEVER;
	padi.any_version = padi.read_only = true;
	if (link_open(&padi, &ignored) < 0)
		return -1;
	return link_call_once(&padi, verb, args, deadline_ms, reply, &ignored);
}

static void offer_terminals(struct offer *o)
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
			offer_terminal(o, value_at(terminals, i));
}

static void offer_worktrees(struct offer *o)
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
			offer_word(o, name, NULL);
	}
}

static void offer_hosts(struct offer *o)
{
	AUTO(strv_free) struct strv hosts = { 0 };
	struct error ignored;

	hosts_load(&hosts, &ignored);
	for (size_t i = 0; i < hosts.count; i++)
		offer_word(o, hosts.items[i], NULL);
}

static void offer_agent_states(struct offer *o)
{
	const char *comma = strrchr(o->word + o->lead, ',');

	if (comma)
		o->lead = (size_t)(comma + 1 - o->word);
	offer_word(o, "working", "the agent is at work");
	offer_word(o, "awaiting", "the agent is blocked on a person");
	offer_word(o, "waiting", "the agent's turn is over");
}

static void offer_themes(struct offer *o)
{
	for (const struct theme *t = themes; t->name; t++) {
		offer_word(o, t->name, NULL);
		if (t->alias)
			offer_word(o, t->alias, t->name);
	}
}

void offer_values(struct offer *o, const char *flag, const char *called)
{
	if (streq(called, "ID")) {
		offer_terminals(o);
	} else if (streq(called, "NAME") && o->line.command == command_find("worktree")) {
		offer_worktrees(o);
	} else if (streq(called, "HOST") || streq(flag, "host")) {
		offer_hosts(o);
	} else if (streq(called, "DIR") || streq(flag, "repo")) {
		o->kind = OFFER_DIRECTORIES;
	} else if (streq(called, "FILE") || streq(called, "PATH")) {
		o->kind = OFFER_FILES;
	} else if (streq(called, "COMMAND")) {
		o->kind = OFFER_COMMANDS;
	} else if (streq(called, "SHELL")) {
		offer_each(o, "bash zsh fish", " ");
	} else if (streq(called, "KEY")) {
		offer_each(o, KEYS, " ");
	} else if (streq(called, "THEME")) {
		offer_themes(o);
	} else if (streq(flag, "states")) {
		offer_agent_states(o);
	} else if (streq(flag, "until")) {
		offer_word(o, "idle:", "no output for so many ms");
		offer_word(o, "match:", "output that matches a pattern");
		o->parts = o->candidates.count;
		offer_word(o, "exit", "the terminal's end");
		offer_agent_states(o);
	} else if (strchr(called, '|')) {
		offer_each(o, called, "|");
	}
}

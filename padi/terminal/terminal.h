/* terminal.h: the table of all terminals that padi knows.
 *
 * A terminal is a record (what users asked for, and what became of it) and an observation (what
 * the sensors see now). Code outside this folder can read both, and changes them only by calling:
 *
 *   start.h, wake.h     give a terminal a process
 *   hangup.h, sleep.h   end its processes
 *   edit.h              set its name and other fields that users choose
 *   observe.h           run its sensors
 *
 * lifecycle.h lists the states. Work that outlives a callback keeps a terminal's id and finds it
 * again, as the terminal may be removed meanwhile. */
#pragma once
#include "padi/db/record.h"
#include "padi/log/source.h"
#include "padi/sensors/observed.h"
#include "proto/lib/loop.h"
#include "proto/verbs/server.h"

struct terminal;

/* In order of id. The loop's body must not remove the terminal. */
#define TERMINAL_FOREACH(t) for ((t) = terminal_after(NULL); (t); (t) = terminal_after(t))
struct terminal *terminal_after(const struct terminal *t);
struct terminal *terminal_find(const char *id);
struct terminal *terminal_find_name(const char *name);
/* By id, name or unique id prefix, in any letter case. */
struct terminal *terminal_resolve(struct bytes reference, struct error *err);
/* The terminal that a call's `id` names. If there is none, these fail the call and return NULL. */
struct terminal *call_terminal(struct call *call);
struct terminal *call_active_terminal(struct call *call);
/* An active one, or one that is about to be again (terminal_is_restarting). */
struct terminal *call_input_terminal(struct call *call);
size_t terminals_count_active(void);

const char *terminal_id(const struct terminal *t);
const struct record *terminal_record(const struct terminal *t);
const struct observed *terminal_observed(const struct terminal *t);
enum life_state terminal_state(const struct terminal *t);
/* For NULL, these four return false, HANGUP_NONE or NULL. */
bool terminal_is_active(const struct terminal *t);
/* Why kolu is ending its processes, if it is. */
enum hangup terminal_hangup(const struct terminal *t);
/* Its screen store, from when kaval has passed it until shortly after the last screen is saved. */
const struct store *terminal_store(const struct terminal *t);
/* The agent that runs in it. Valid until the event loop's next turn. */
const struct agent *terminal_agent(const struct terminal *t);
/* All that is kept of its output and history. The caller frees. */
struct log_source terminal_source(const struct terminal *t);
/* Why an active terminal has no store. Fills *err, with ERR_UNREACHABLE. */
void terminal_explain_missing_store(const struct terminal *t, struct error *err);
/* Whether a create or a wake is giving it a process. */
bool terminal_is_spawning(const struct terminal *t);
/* Whether kolu is replacing its agent, so that input must wait, and an end is not final. False for
 * NULL. */
bool terminal_is_restarting(const struct terminal *t);
/* Whether `ls` shows it without --all. */
bool terminal_is_listed(const struct terminal *t);
/* Add the fields of its Record to the open map, as of the sensors' last run. */
void terminal_describe(const struct terminal *t, struct pack *out);

/* The end of a sleep or a wake. t is NULL if it has been removed, and then there is an error. */
typedef void terminal_done(void *context, const struct terminal *t, const struct error *err);

/* A module that keeps state for each terminal declares one static key. terminal_data returns that
 * module's state, which is zeroed at the first use and freed with the terminal. */
struct terminal_key {
	size_t size;
	bool is_per_process;          /* also freed when the terminal is to get a new process */
	void (*release)(void *state); /* optional; runs before it is freed */
	void (*describe)(const void *state, struct pack *out); /* optional; adds to the Record */
};
void *terminal_data(const struct terminal *t, const struct terminal_key *key);

/* A listener is called when its terminal's Record may have changed, when output that was awaited
 * has come, and when the terminal is removed. It may unlisten itself, but no other listener. */
struct terminal_listener {
	TAILQ_ENTRY(terminal_listener) entry;
	char id[ID_SIZE];
	loop_fn *changed;
	void *context;
};
void terminal_listen(struct terminal_listener *l, const char *id, loop_fn *changed, void *context);
void terminal_unlisten(struct terminal_listener *l);
/* The same for every terminal, after its own listeners, and for as long as padi runs. */
void terminals_follow(void (*changed)(const char *id));

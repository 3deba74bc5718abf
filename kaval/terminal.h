/* terminal.h: the terminals that this worker serves, and what drives each on the event loop. */
#pragma once
#include "kaval/display.h"
#include "kaval/output.h"
#include "proto/keeper/packet.h"
#include "proto/lib/loop.h"
#include "proto/verbs/server.h"

struct terminal {
	TAILQ_ENTRY(terminal) entry;
	char id[ID_SIZE];
	struct process process;
	int fds[KEEPER_TERMINAL_FDS];
	struct store *store; /* NULL if this build cannot read it; the terminal is then only held */
	struct ending ending; /* as the keeper has told it */
	bool keeper_has_it;
	uint64_t announcement; /* its place in the feed; 0 until its program has started */

	bool started; /* what follows is in use */
	struct display display;
	struct output output;
	bool write_blocked;
	uint64_t offset_when_tidied;
	struct io_event writable;
	struct timer tidy_timer, continue_timer;
	struct task tidy_task;
	uint64_t stirring;         /* its place among those that subscribers have been told of */
	struct call *input_awaits; /* parked */
	TAILQ_HEAD(, viewer) viewers;
	struct viewer *typist;
};

extern TAILQ_HEAD(terminal_list, terminal) terminals;

struct terminal *terminal_find(const char *id);
/* Hold a terminal that the keeper passed, taking the descriptors. Writes nothing. */
struct terminal *terminal_new(const struct keeper_packet *packet,
                              int fds[static KEEPER_TERMINAL_FDS]);
/* Take over where the last worker stopped, and start reading. */
void terminal_start(struct terminal *t);
/* Act on t->ending, if there is one, as output_finish does. */
void terminal_finish(struct terminal *t);
void terminal_free(struct terminal *t);

static inline bool terminal_has_ended(const struct terminal *t)
{
	return t->store->ending.kind != ENDING_NONE;
}

/* Say that memory may have been taken, to be given back once the terminal is quiet. */
void terminal_touch(struct terminal *t);
/* A root process that suspends itself has no shell above it, and would wait for ever. */
void terminal_continue_soon(struct terminal *t);
void terminal_flush_input(struct terminal *t);
/* Whether the line discipline would silently cut a line of data. */
bool terminal_would_truncate(const struct terminal *t, struct bytes data);

/* Answer the call at the next terminal_tell_of_input. */
void terminal_await_input(struct terminal *t, struct call *call);
void terminal_tell_of_input(struct terminal *t);

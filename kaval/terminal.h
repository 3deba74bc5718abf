/* terminal.h: the list of terminals that this worker holds, and the state of each. */
#pragma once
#include "kaval/emulator.h"
#include "kaval/output.h"
#include "proto/keeper/packet.h"

enum { COMPACT_MS = 3000 };

struct terminal {
	TAILQ_ENTRY(terminal) entry;
	char id[ID_SIZE];
	struct process process;
	int fds[KEEPER_TERMINAL_FDS];
	struct store *store; /* NULL if this build cannot read it; the terminal is then only held */
	struct exit_info exit_info; /* from the keeper; copied to the store after the drain */
	bool keeper_has_it;
	uint64_t announce_seq; /* orders it for subscribers; 0 while it is hidden from clients */

	bool started; /* by keeper_link.c; the fields below are in use */
	struct emulator emulator;
	struct output output;
	bool write_blocked;
	uint64_t compacted_offset;
	struct io_event writable;
	struct timer compact_timer, continue_timer;
	struct queued_task compact_task;
	uint64_t change_seq;        /* orders its latest change for subscribers */
	struct call *input_waiters; /* a call_list, answered at the next input or the exit */
	TAILQ_HEAD(, viewer) viewers;
	/* The viewer that typed last, which sets the size and the colours; or NULL. */
	struct viewer *active_viewer;
};

extern TAILQ_HEAD(terminal_list, terminal) terminals;

struct terminal *terminal_find(const char *id);
size_t terminal_count(void);
size_t terminal_count_live(void);
/* Add a terminal that the keeper sent, taking the descriptors. Writes nothing to its store. */
struct terminal *terminal_new(const struct keeper_packet *packet,
                              int fds[static KEEPER_TERMINAL_FDS]);

static inline bool terminal_has_ended(const struct terminal *t)
{
	return t->store->exit_info.kind != EXIT_NONE;
}

/* Call it after work that may have allocated memory. */
void terminal_schedule_compaction(struct terminal *t);
/* Send SIGCONT shortly, as a root process that suspends itself has no shell to continue it. */
void terminal_continue_soon(struct terminal *t);
void terminal_flush_input(struct terminal *t);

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
	struct timer compact_timer;
	struct queued_task compact_task;
	uint64_t change_seq;        /* orders its latest change for subscribers */
	struct call *input_waiters; /* a call_list, answered at the next input or the exit */
	TAILQ_HEAD(, viewer) viewers;
	/* The viewer that typed last, which sets the size and the colours; or NULL. */
	struct viewer *active_viewer;
	int64_t active_token; /* of the last such viewer, which is that again if it attaches again
	                       */
	/* For suspend.c. */
	struct {
		struct timer timer;
		int64_t drain_until_ms;
		bool was_asked;    /* by the suspend key or by SIGTSTP */
		bool is_suspended; /* a viewer has returned to its shell */
	} suspend;
};

extern TAILQ_HEAD(terminal_list, terminal) terminals;

struct terminal *terminal_find(const char *id);
/* The terminal that a call's `id` names. If there is none, these fail the call and return NULL. */
struct terminal *call_terminal(struct call *call);
struct terminal *call_live_terminal(struct call *call);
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
void terminal_flush_input(struct terminal *t);

/* terminals.h: the keeper's list of terminals, with their descriptors and exit statuses. */
#pragma once
#include "kaval/keeper/poller.h"
#include "proto/endpoint/root.h"
#include "proto/keeper/packet.h"

struct keeper_terminal {
	TAILQ_ENTRY(keeper_terminal) entry;
	char id[ID_SIZE];
	struct process process;
	struct exit_info exit_info;
	int fds[KEEPER_TERMINAL_FDS];
	int gate;             /* the socket that a new child waits on (spawn.h); else -1 */
	bool synced[DAEMONS]; /* that daemon has been sent the present state */
	bool in_fdstore;
	struct poll_source exit_source;
};

/* A terminal as the next keeper gets it, from the handover file or from systemd's store. */
struct terminal_record {
	char id[ID_SIZE];
	struct process process;
	struct exit_info exit_info;
	int32_t fds[KEEPER_TERMINAL_FDS], in_fdstore;
};
static_assert(sizeof(struct terminal_record) == 80, "another build reads it");

extern TAILQ_HEAD(keeper_terminal_list, keeper_terminal) terminals;

/* ended is called whenever a terminal's process has ended. */
void terminals_init(void (*ended)(void));

struct keeper_terminal *terminals_find(const char *id);
/* Takes the descriptors. */
struct keeper_terminal *terminals_add(const char *id, struct process process,
                                      struct exit_info exit_info,
                                      int fds[static KEEPER_TERMINAL_FDS]);
void terminals_remove(struct keeper_terminal *t);
struct terminal_record terminals_record(const struct keeper_terminal *t);
bool terminals_any_live(void);

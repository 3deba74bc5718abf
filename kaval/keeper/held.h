/* held.h: the terminals that the keeper holds: a copy of each descriptor, and how each ended. */
#pragma once
#include "kaval/keeper/poller.h"
#include "proto/endpoint/root.h"
#include "proto/keeper/packet.h"
#include "proto/lib/list.h"

struct held {
	TAILQ_ENTRY(held) entry;
	char id[ID_SIZE];
	struct process process;
	struct ending ending;
	int fds[KEEPER_TERMINAL_FDS];
	int gate;           /* a new child waits on this until the other daemons have it; else -1 */
	bool told[DAEMONS]; /* that daemon knows all of the above */
	bool deposited;     /* in systemd's store */
	struct poll_source exit_source;
};

/* A terminal as one keeper writes it down for another. */
struct held_entry {
	char id[ID_SIZE];
	struct process process;
	struct ending ending;
	int32_t fds[KEEPER_TERMINAL_FDS], deposited;
};
static_assert(sizeof(struct held_entry) == 80, "another build reads it");

extern TAILQ_HEAD(held_list, held) held_terminals;

/* changed is called when a terminal has ended. */
void held_init(void (*changed)(void));

struct held *held_find(const char *id);
/* Takes the descriptors. The packet is a KEEPER_TERMINAL. */
struct held *held_add(const struct keeper_packet *packet, int fds[static KEEPER_TERMINAL_FDS]);
struct held *held_add_entry(const struct held_entry *entry, int fds[static KEEPER_TERMINAL_FDS]);
void held_remove(struct held *h);
struct held_entry held_entry(const struct held *h);
/* Let a new child go on to its program. */
void held_open_gate(struct held *h);
bool held_any_lives(void);

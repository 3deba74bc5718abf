#include "kaval/keeper/held.h"

#include <sys/socket.h>

#include "kaval/keeper/fdstore.h"
#include "kaval/keeper/reap.h"
#include "proto/endpoint/watchdog.h"
#include "proto/lib/fd.h"

struct held_list held_terminals = TAILQ_HEAD_INITIALIZER(held_terminals);
static void (*on_change)(void);
static size_t living_count;

void held_init(void (*changed)(void))
{
	on_change = changed;
}

struct held *held_find(const char *id)
{
	struct held *h;

	TAILQ_FOREACH(h, &held_terminals, entry)
		if (streq(h->id, id))
			break;
	return h;
}

static void on_exit_event(void *context)
{
	struct held *h = context;

	poller_remove(&h->exit_source);
	living_count--;
	h->ending = reap(h->fds[KEEPER_FD_PROCESS], h->process);
	memset(h->told, false, sizeof h->told);
	watchdog_set_periodic(living_count);
	on_change();
}

struct held *held_add(const struct keeper_packet *packet, int fds[static KEEPER_TERMINAL_FDS])
{
	struct held *h = xcalloc(1, sizeof *h);

	id_copy(h->id, packet->id);
	h->process = packet->process;
	h->ending = packet->ending;
	h->gate = -1;
	for (int i = 0; i < KEEPER_TERMINAL_FDS; i++)
		h->fds[i] = fd_take(&fds[i]);
	if (h->ending.kind == ENDING_NONE) {
		poller_add(&h->exit_source, h->fds[KEEPER_FD_PROCESS], on_exit_event, h);
		living_count++;
	}
	TAILQ_INSERT_TAIL(&held_terminals, h, entry);
	watchdog_set_periodic(living_count);
	return h;
}

struct held *held_add_entry(const struct held_entry *entry, int fds[static KEEPER_TERMINAL_FDS])
{
	struct keeper_packet packet =
	        keeper_about(KEEPER_TERMINAL, entry->id, entry->process, entry->ending);

	return held_add(&packet, fds);
}

void held_remove(struct held *h)
{
	living_count -= h->ending.kind == ENDING_NONE;
	watchdog_set_periodic(living_count);
	fdstore_withdraw(h);
	poller_remove(&h->exit_source);
	for (int i = 0; i < KEEPER_TERMINAL_FDS; i++)
		closep(&h->fds[i]);
	closep(&h->gate);
	TAILQ_REMOVE(&held_terminals, h, entry);
	free(h);
}

struct held_entry held_entry(const struct held *h)
{
	struct held_entry entry = { .process = h->process,
		                    .ending = h->ending,
		                    .deposited = h->deposited };

	id_copy(entry.id, h->id);
	memcpy(entry.fds, h->fds, sizeof entry.fds);
	return entry;
}

void held_open_gate(struct held *h)
{
	fdstore_deposit(h);
	if (h->gate >= 0)
		send(h->gate, "", 1, MSG_NOSIGNAL);
	closep(&h->gate);
}

bool held_any_lives(void)
{
	return living_count;
}

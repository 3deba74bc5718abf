#include "kaval/keeper/held.h"

#include <sys/socket.h>

#include "kaval/keeper/custody.h"
#include "kaval/keeper/reap.h"
#include "proto/base/fd.h"

struct held_list held_terminals = TAILQ_HEAD_INITIALIZER(held_terminals);
static void (*on_change)(void);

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
	h->ending = reap(h->fds[KEEPER_FD_PROCESS], h->process);
	h->told = false;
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
	if (h->ending.kind == ENDING_NONE)
		poller_add(&h->exit_source, h->fds[KEEPER_FD_PROCESS], on_exit_event, h);
	TAILQ_INSERT_TAIL(&held_terminals, h, entry);
	return h;
}

struct held *held_add_entry(const struct held_entry *entry, int fds[static KEEPER_TERMINAL_FDS])
{
	struct keeper_packet packet = keeper_packet(KEEPER_TERMINAL, NULL);

	id_copy(packet.id, entry->id);
	packet.process = entry->process;
	packet.ending = entry->ending;
	return held_add(&packet, fds);
}

void held_remove(struct held *h)
{
	custody_withdraw(h);
	poller_remove(&h->exit_source);
	for (int i = 0; i < KEEPER_TERMINAL_FDS; i++)
		closep(&h->fds[i]);
	closep(&h->gate);
	TAILQ_REMOVE(&held_terminals, h, entry);
	free(h);
}

struct keeper_packet held_describe(const struct held *h)
{
	struct keeper_packet packet = keeper_packet(KEEPER_TERMINAL, NULL);

	id_copy(packet.id, h->id);
	packet.process = h->process;
	packet.ending = h->ending;
	return packet;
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
	custody_deposit(h);
	if (h->gate >= 0)
		send(h->gate, "", 1, MSG_NOSIGNAL);
	closep(&h->gate);
}

size_t held_count_living(void)
{
	const struct held *h;
	size_t count = 0;

	TAILQ_FOREACH(h, &held_terminals, entry)
		count += h->ending.kind == ENDING_NONE;
	return count;
}

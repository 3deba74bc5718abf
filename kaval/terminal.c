#include "kaval/terminal.h"

#include "kaval/input.h"
#include "proto/lib/fd.h"
#include "proto/lib/log.h"

struct terminal_list terminals = TAILQ_HEAD_INITIALIZER(terminals);

struct terminal *terminal_find(const char *id)
{
	struct terminal *t;

	TAILQ_FOREACH(t, &terminals, entry)
		if (streq(t->id, id))
			break;
	return t;
}

struct terminal *call_terminal(struct call *call)
{
	AUTO(freep) char *id = value_strdup(call->args, "id");
	struct terminal *t = terminal_find(id);

	if (t && t->announce_seq)
		return t;
	call_fail(call, ERR_UNKNOWN_TERMINAL, "kaval holds no terminal %.8s", id);
	return NULL;
}

struct terminal *call_live_terminal(struct call *call)
{
	struct terminal *t = call_terminal(call);

	if (!t || !terminal_has_ended(t))
		return t;
	call_fail(call, ERR_NOT_ACTIVE, "terminal %.8s has exited", t->id);
	return NULL;
}

size_t terminal_count(void)
{
	const struct terminal *t;
	size_t count = 0;

	TAILQ_FOREACH(t, &terminals, entry)
		count++;
	return count;
}

size_t terminal_count_live(void)
{
	const struct terminal *t;
	size_t count = 0;

	TAILQ_FOREACH(t, &terminals, entry)
		count += t->exit_info.kind == EXIT_NONE;
	return count;
}

void terminal_schedule_compaction(struct terminal *t)
{
	timer_ensure(&t->compact_timer, COMPACT_MS);
}

void terminal_flush_input(struct terminal *t)
{
	bool blocked = input_flush(t->store, t->fds[KEEPER_FD_STORE], t->fds[KEEPER_FD_MASTER]);

	if (blocked != t->write_blocked)
		io_event_enable(&t->writable, blocked);
	t->write_blocked = blocked;
	terminal_schedule_compaction(t);
}

struct terminal *terminal_new(const struct keeper_packet *packet,
                              int fds[static KEEPER_TERMINAL_FDS])
{
	struct terminal *t = xcalloc(1, sizeof *t);

	id_copy(t->id, packet->id);
	t->process = packet->process;
	for (int i = 0; i < KEEPER_TERMINAL_FDS; i++)
		t->fds[i] = fd_take(&fds[i]);
	TAILQ_INIT(&t->viewers);
	TAILQ_INSERT_TAIL(&terminals, t, entry);

	if (store_map(t->fds[KEEPER_FD_STORE], true, &t->store) < 0 ||
	    !emulator_is_readable(t->store)) {
		log_line("%s: this build cannot read its screen store", t->id);
		store_unmap(t->store);
		t->store = NULL;
	}
	return t;
}

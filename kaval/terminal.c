#include "kaval/terminal.h"

#include <malloc.h>
#include <signal.h>
#include <termios.h>

#include "kaval/input.h"
#include "kaval/parked.h"
#include "kaval/ring.h"
#include "kaval/viewer.h"
#include "proto/lib/fd.h"
#include "proto/lib/log.h"

enum {
	CONTINUE_MS = 500,
	TIDY_MS = 3000,
	HEAP_TRIM_MS = 250,
	QUIET_RING_BYTES = 256 * KIB,
	CANONICAL_LINE_MAX = 4095,
};

struct terminal_list terminals = TAILQ_HEAD_INITIALIZER(terminals);

struct terminal *terminal_find(const char *id)
{
	struct terminal *t;

	TAILQ_FOREACH(t, &terminals, entry)
		if (streq(t->id, id))
			break;
	return t;
}

static void on_heap_untidy(void *context UNUSED)
{
	malloc_trim(0);
}

static void tidy(void *context)
{
	static struct timer heap_timer;
	struct terminal *t = context;
	uint64_t head = t->store->ring.head;
	bool quiet = head == t->offset_when_tidied;

	if (!output_is_idle(t)) {
		timer_start(&t->tidy_timer, TIDY_MS);
		return;
	}
	/* In a flood, history is replaced faster than compressing it could pay. */
	if (head - t->offset_when_tidied < QUIET_RING_BYTES && display_tidy(&t->display, quiet)) {
		run_queue_add(&t->tidy_task);
		return;
	}
	t->offset_when_tidied = head;
	if (!quiet || t->display.changed) {
		output_publish(t);
		timer_start(&t->tidy_timer, TIDY_MS);
		return;
	}
	ring_trim(t->store, QUIET_RING_BYTES);
	input_trim(t->store);
	if (!heap_timer.event)
		timer_init(&heap_timer, on_heap_untidy, NULL);
	timer_ensure(&heap_timer, HEAP_TRIM_MS);
}

static void on_tidy_due(void *context)
{
	struct terminal *t = context;

	run_queue_add(&t->tidy_task);
}

void terminal_touch(struct terminal *t)
{
	timer_ensure(&t->tidy_timer, TIDY_MS);
}

void terminal_flush_input(struct terminal *t)
{
	bool blocked = input_flush(t->store, t->fds[KEEPER_FD_STORE], t->fds[KEEPER_FD_MASTER]);

	if (blocked != t->write_blocked)
		io_event_enable(&t->writable, blocked);
	t->write_blocked = blocked;
	terminal_touch(t);
}

static void on_writable(void *context)
{
	terminal_flush_input(context);
	viewers_update(context);
}

static void on_continue_due(void *context)
{
	const struct terminal *t = context;

	process_signal(t->fds[KEEPER_FD_PROCESS], SIGCONT);
}

void terminal_continue_soon(struct terminal *t)
{
	timer_start(&t->continue_timer, CONTINUE_MS);
}

bool terminal_would_truncate(const struct terminal *t, struct bytes data)
{
	struct termios tty;
	size_t line = 0;

	if (data.len <= CANONICAL_LINE_MAX || tcgetattr(t->fds[KEEPER_FD_MASTER], &tty) < 0 ||
	    !(tty.c_lflag & ICANON))
		return false;
	for (size_t i = 0; i < data.len && line <= CANONICAL_LINE_MAX; i++) {
		uint8_t c = data.ptr[i];
		bool ends = c == '\n' || (c == '\r' && tty.c_iflag & ICRNL) || c == tty.c_cc[VEOF];

		line = ends ? 0 : line + 1;
	}
	return line > CANONICAL_LINE_MAX;
}

void terminal_await_input(struct terminal *t, struct call *call)
{
	parked_add(&t->input_awaits, call);
}

void terminal_tell_of_input(struct terminal *t)
{
	parked_answer(&t->input_awaits);
}

void terminal_finish(struct terminal *t)
{
	if (t->ending.kind != ENDING_NONE && !terminal_has_ended(t))
		output_finish(t);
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
	    !display_is_readable(t->store)) {
		log_line("%s: this build cannot read its screen store", t->id);
		store_unmap(t->store);
		t->store = NULL;
	}
	return t;
}

void terminal_start(struct terminal *t)
{
	t->started = true;
	io_event_init(&t->writable, t->fds[KEEPER_FD_MASTER], EV_WRITE | EV_ET, on_writable, t);
	timer_init(&t->continue_timer, on_continue_due, t);
	timer_init(&t->tidy_timer, on_tidy_due, t);
	t->tidy_task = (struct task){ .fn = tidy, .context = t };

	t->store->viewers = 0;
	ring_recover(t->store);
	input_recover(t->store);
	display_open(&t->display, t->store);
	output_start(t);
}

void terminal_free(struct terminal *t)
{
	output_stop(t);
	io_event_free(&t->writable);
	timer_free(&t->tidy_timer);
	timer_free(&t->continue_timer);
	run_queue_remove(&t->tidy_task);
	display_close(&t->display);
	store_unmap(t->store);
	for (int i = 0; i < KEEPER_TERMINAL_FDS; i++)
		closep(&t->fds[i]);
	TAILQ_REMOVE(&terminals, t, entry);
	free(t);
}

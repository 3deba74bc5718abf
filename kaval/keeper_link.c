#include "kaval/keeper_link.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>

#include "kaval/compaction.h"
#include "kaval/input.h"
#include "kaval/keeper_restart.h"
#include "kaval/ring.h"
#include "kaval/subscription.h"
#include "kaval/suspend.h"
#include "kaval/viewer.h"
#include "proto/endpoint/socket.h"
#include "proto/endpoint/watchdog.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/log.h"

enum { HANDOVER_MS = 10000, RECONNECT_MS = 200, KEEPER_CHECK_MS = 1000 };

static struct root *root; /* NULL until we serve */
static const struct keeper_link_events *events;
static int socket_fd = -1;
static int padi_program = -1; /* kept for the next keeper */
static bool sent_ready, got_ready, keeper_expected;
static bool is_partial; /* this worker started before padi had refilled the keeper */
static struct io_event readable, writable, new_keeper_signal;
static struct timer reconnect;

static void on_idle(void *context UNUSED)
{
	struct keeper_packet stop = keeper_packet(KEEPER_STOP, NULL);

	if (keeper_link_send(&stop, NULL, 0) < 0)
		loop_quit();
}

void keeper_link_check_idle(void)
{
	static struct timer timer = { .fn = on_idle };

	watchdog_set_periodic(terminal_count_live());
	if (TAILQ_EMPTY(&terminals) && !server_has_clients())
		timer_ensure(&timer, loop_idle_exit_ms());
	else
		timer_stop(&timer);
}

static void on_writable(void *context)
{
	terminal_flush_input(context);
	viewers_update(context);
}

/* Take over where the last worker stopped, and start reading the PTY. */
static void start_terminal(struct terminal *t)
{
	t->started = true;
	io_event_init(&t->writable, t->fds[KEEPER_FD_MASTER], EV_WRITE | EV_ET, on_writable, t);
	compaction_init(t);

	t->store->viewers = 0;
	ring_recover(t->store);
	input_recover(t->store);
	emulator_open(&t->emulator, t->store);
	output_start(t);
}

static void free_terminal(struct terminal *t)
{
	output_stop(t);
	io_event_free(&t->writable);
	timer_free(&t->compact_timer);
	timer_free(&t->suspend.timer);
	run_queue_remove(&t->compact_task);
	emulator_close(&t->emulator);
	store_unmap(t->store);
	for (int i = 0; i < KEEPER_TERMINAL_FDS; i++)
		closep(&t->fds[i]);
	TAILQ_REMOVE(&terminals, t, entry);
	free(t);
}

static bool is_closing(const struct terminal *t)
{
	return t->exit_info.kind != EXIT_NONE && t->store && t->store->released &&
	       terminal_has_ended(t);
}

static int send_pending(void)
{
	struct terminal *t, *next;
	int rc = 0;

	TAILQ_FOREACH_SAFE(t, &terminals, entry, next) {
		bool closing = is_closing(t);
		if (!closing && t->keeper_has_it)
			continue;
		struct keeper_packet packet =
		        keeper_terminal_packet(closing ? KEEPER_RELEASE : KEEPER_TERMINAL, t->id,
		                               t->process, t->exit_info);

		rc = keeper_send(socket_fd, &packet, t->fds, closing ? 0 : KEEPER_TERMINAL_FDS);
		if (rc < 0)
			return rc;
		t->keeper_has_it = true;
		if (closing)
			free_terminal(t);
	}
	if (!sent_ready) {
		struct keeper_packet ready = keeper_ready(is_partial);

		rc = keeper_send(socket_fd, &ready, NULL, 0);
		sent_ready = rc == 0;
	}
	return rc;
}

static void flush(void *context UNUSED)
{
	if (socket_fd >= 0)
		io_event_enable(&writable, keeper_should_retry(send_pending()));
	keeper_link_check_idle();
}

void keeper_link_release(struct terminal *t)
{
	t->store->released = true;
	t->announce_seq = 0;
	flush(NULL);
}

void keeper_link_report_exit(struct terminal *t)
{
	if (t->store->released)
		keeper_link_release(t);
	else if (!events->is_spawning(t->id))
		subscription_announce(t);
}

/* Start the terminal if it is new, and finish its output if its process has ended. */
static void update_terminal(struct terminal *t)
{
	if (!t->store)
		return;
	bool is_new = !t->started, had_ended = terminal_has_ended(t);
	if (is_new)
		start_terminal(t);
	output_finish(t);
	if ((is_new || had_ended != terminal_has_ended(t)) && !t->store->released &&
	    !events->is_spawning(t->id))
		subscription_announce(t);
}

/* A keeper without KEEPER_UNMANAGED is neither restarted nor probed. It is a service, or from an
 * older release that would take a probe for a link. */
static void on_hello(const struct keeper_packet *hello)
{
	bool is_unmanaged = hello->flags & KEEPER_UNMANAGED;

	keeper_restart_track(is_unmanaged ? hello->process.pid : 0);
	watchdog_exempt(DAEMON_KEEPER, !is_unmanaged);
}

static int receive_one(void)
{
	AUTO(fds_close) struct fds fds = { 0 };
	struct keeper_packet packet;
	int rc = keeper_receive(socket_fd, &packet, &fds);

	/* An update to a terminal that we hold is usable without its descriptors. */
	if (rc < 0 && !(rc == -EMFILE && terminal_find(packet.id)))
		return rc;
	if (packet.version != KEEPER_VERSION)
		return -EPROTO;
	got_ready |= packet.type == KEEPER_READY;
	if (packet.type == KEEPER_READY && (!root || is_partial))
		is_partial = packet.flags & KEEPER_PARTIAL;
	if (packet.type == KEEPER_HELLO)
		on_hello(&packet);
	if (packet.type == KEEPER_PROGRAM && fds.count == 1) {
		closep(&padi_program);
		padi_program = fd_take(&fds.fd[0]);
	}
	if (packet.type == KEEPER_STOPPED)
		suspend_note_stop(packet.process.pid, packet.exit_info.value);
	if (packet.type != KEEPER_TERMINAL)
		return 0;

	struct terminal *t = terminal_find(packet.id);
	if (!t && fds.count != KEEPER_TERMINAL_FDS)
		return -EBADMSG;
	if (t && t->process.pid != packet.process.pid)
		return 0; /* an older process of that id; the keeper drops it for ours */
	if (!t)
		t = terminal_new(&packet, fds.fd);
	t->keeper_has_it = true;
	if (t->exit_info.kind == EXIT_NONE)
		t->exit_info = packet.exit_info;
	if (root)
		update_terminal(t);
	return 0;
}

static void close_link(void)
{
	struct terminal *t;

	io_event_free(&readable);
	io_event_free(&writable);
	closep(&socket_fd);
	sent_ready = got_ready = false;
	TAILQ_FOREACH(t, &terminals, entry)
		t->keeper_has_it = false;
}

void keeper_link_poll(void)
{
	int rc = socket_fd < 0 ? -EAGAIN : 0;

	while (rc == 0)
		rc = receive_one();
	if (rc != -EAGAIN) {
		log_line("lost the keeper: %s", strerror(-rc));
		close_link();
		/* The keeper may still run, if the error is ours, such as EMFILE. */
		if (rc != -EPIPE)
			keeper_expected = true;
		timer_start(&reconnect, rc == -EPIPE ? 0 : RECONNECT_MS);
	}
	flush(NULL);
}

static void on_readable(void *context UNUSED)
{
	keeper_link_poll();
	events->received();
}

static void open_link(void)
{
	struct keeper_packet hello = keeper_hello();

	io_event_start(&readable, socket_fd, EV_READ, on_readable, NULL);
	io_event_init(&writable, socket_fd, EV_WRITE, flush, NULL);
	keeper_send(socket_fd, &hello, NULL, 0);
	keeper_send_program(socket_fd, padi_program);
}

static void on_reconnect(void *context UNUSED)
{
	if (socket_fd >= 0)
		return;
	keeper_restart_request();
	/* A new keeper may die before it has signalled us. */
	if (!keeper_expected) {
		if (keeper_restart_is_enabled())
			timer_start(&reconnect, KEEPER_CHECK_MS);
		return;
	}
	socket_fd = socket_connect_root(root, DAEMON_KEEPER);
	if (socket_fd >= 0) {
		keeper_expected = false;
		open_link();
		flush(NULL);
	} else {
		keeper_expected = root_holder(root, DAEMON_KEEPER);
		timer_start(&reconnect, RECONNECT_MS);
	}
}

/* SIGUSR1 from a new keeper. The end of the old link may still be unread. */
static void on_new_keeper(void *context UNUSED)
{
	keeper_link_poll();
	keeper_expected = true;
	on_reconnect(NULL);
}

int keeper_link_send(const struct keeper_packet *packet, const int *fds, size_t count)
{
	if (!sent_ready || !got_ready)
		return -EAGAIN;
	return keeper_send(socket_fd, packet, fds, count) < 0 ? -EAGAIN : 0;
}

bool keeper_link_has_all(void)
{
	return !is_partial;
}

void keeper_link_init(const struct keeper_link_events *handlers)
{
	events = handlers;
	timer_init(&reconnect, on_reconnect, NULL);
	io_event_start(&new_keeper_signal, SIGUSR1, EV_SIGNAL, on_new_keeper, NULL);
}

int keeper_link_receive(int socket, struct error *err)
{
	int64_t deadline_ms = clock_now_ms() + HANDOVER_MS;

	socket_fd = socket;
	while (!got_ready) {
		int rc = receive_one();

		if (rc == -EAGAIN)
			rc = fd_await(socket_fd, POLLIN, deadline_ms);
		if (rc == -EPIPE && !TAILQ_EMPTY(&terminals))
			break; /* the keeper has died; serve the terminals received so far */
		if (rc < 0)
			return FAIL(err, ERR_SYSTEM, "cannot hear the keeper: %s", strerror(-rc));
	}
	return 0;
}

void keeper_link_serve(struct root *state_root)
{
	struct keeper_packet ready = keeper_ready(is_partial);
	struct terminal *t, *next;

	root = state_root;
	open_link();
	sent_ready = keeper_send(socket_fd, &ready, NULL, 0) == 0;
	/* Announcing moves a terminal to the end of the list. */
	size_t count = terminal_count();
	for (t = TAILQ_FIRST(&terminals); count--; t = next) {
		next = TAILQ_NEXT(t, entry);
		update_terminal(t);
	}
	flush(NULL);
}

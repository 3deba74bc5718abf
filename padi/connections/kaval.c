/* The connection is in one of four phases, and returns to the first whenever it closes:
 *
 *   down     there is none; it is tried again with a back-off
 *   hello    kaval's wire version is awaited
 *   listing  the pending calls have been sent, and kaval is listing its terminals
 *   up       the list was complete */
#include "padi/connections/kaval.h"

#include <inttypes.h>

#include "padi/base/state_root.h"
#include "padi/connections/keeper_control.h"
#include "proto/endpoint/socket.h"
#include "proto/endpoint/watchdog.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/list.h"
#include "proto/lib/loop.h"
#include "proto/lib/rate.h"
#include "proto/wire/peer.h"

enum { SETTLE_MS = 6000, SLOW_MS = 1000, RETRY_FIRST_MS = 5, RETRY_MAX_MS = 2000 };

struct kaval_request {
	TAILQ_ENTRY(kaval_request) entry;
	uint32_t id;
	enum verb_id verb;
	struct pack args;
	int64_t began_ms;
	bool sent, has_limit;
	kaval_done *done;
	void *context;
	struct timer timeout;
};

/* The two calls that open each connection. */
enum { ID_HELLO, ID_SUBSCRIBE, ID_FIRST_FREE };

static const struct kaval_events *events;
static TAILQ_HEAD(, kaval_request) requests = TAILQ_HEAD_INITIALIZER(requests);
static struct peer *peer;
static enum { DOWN, HELLO, LISTING, UP } phase;
static int64_t other_wire; /* the version of a kaval that padi cannot use; else 0 */
static loop_fn connect_to_kaval, settle, on_hang_check;
static struct timer retry = { .fn = connect_to_kaval }, hang_check = { .fn = on_hang_check };
static struct timer settle_timeout = { .fn = settle };
static int64_t retry_ms;
static bool settled, was_connected = true;
static void (*observer)(void);

void kaval_set_observer(void (*changed)(void))
{
	observer = changed;
}

bool kaval_is_settled(void)
{
	return settled;
}

void kaval_explain_absence(struct error *err)
{
	if (other_wire)
		error_set(err, ERR_UNREACHABLE,
		          "kaval speaks wire version %" PRId64 " and padi %d; run `kolu upgrade`",
		          other_wire, WIRE_VERSION);
	else if (phase != UP && keeper_problem())
		error_set(err, ERR_UNREACHABLE, "%s", keeper_problem());
	else
		error_set(err, ERR_UNREACHABLE, "%s does not answer; its log is in %s",
		          phase == UP && !keeper_is_ready() ? "the keeper" : "kaval",
		          state_root.machine);
}

/* If kaval keeps padi waiting, have the watchdog check it. A call with no time limit does not
 * count, as it may rightly take long. */
static void on_hang_check(void *context UNUSED)
{
	const struct kaval_request *r;
	bool is_waiting = !was_connected && !keeper_problem() && !other_wire;
	bool is_slow = is_waiting;

	TAILQ_FOREACH(r, &requests, entry) {
		is_waiting |= r->has_limit;
		is_slow |= r->has_limit && clock_now_ms() - r->began_ms >= SLOW_MS / 2;
	}
	if (is_slow)
		watchdog_check();
	if (is_waiting)
		timer_start(&hang_check, SLOW_MS);
}

static void settle(void *context UNUSED)
{
	timer_stop(&settle_timeout);
	settled = true;
	events->settled();
}

static void update_settled(void)
{
	bool is_connected = phase == UP && keeper_is_ready();

	if (was_connected && !is_connected) {
		settled = false;
		timer_start(&settle_timeout, SETTLE_MS);
		timer_ensure(&hang_check, SLOW_MS);
	}
	was_connected = is_connected;
	if (!settled && (is_connected || keeper_problem() || other_wire))
		settle(NULL);
	if (observer)
		observer();
}

static void send_call(uint32_t id, enum verb_id verb, struct pack *args)
{
	AUTO(buf_free) struct buf out = { 0 };

	message_request(&out, id, verbs[verb].name, args);
	peer_send(peer, buf_bytes(&out), -1);
}

static void send_request(struct kaval_request *r)
{
	/* This may add the key a second time, and then the last counts. */
	if (r->sent && (r->verb == VERB_PTY_WRITE || r->verb == VERB_PTY_WRITE_IF ||
	                r->verb == VERB_PTY_WRITE_ADVICE))
		pack_int(&r->args, "retryAfterMs", clock_now_ms() - r->began_ms);
	r->sent = true;
	send_call(r->id, r->verb, &r->args);
}

void kaval_cancel(struct kaval_request *r)
{
	if (!r)
		return;
	TAILQ_REMOVE(&requests, r, entry);
	timer_free(&r->timeout);
	pack_free(&r->args);
	free(r);
}

static void finish(struct kaval_request *r, struct kaval_answer *answer)
{
	kaval_done *done = r->done;
	void *context = r->context;

	kaval_cancel(r);
	if (done)
		done(context, answer);
}

static void on_timeout(void *context)
{
	struct kaval_request *r = context;
	struct error why, err;

	kaval_explain_absence(&why);
	error_set(&err, r->sent ? ERR_UNANSWERED : why.kind, "%s", why.message);
	finish(r, &(struct kaval_answer){ &err, NULL, -1 });
}

struct kaval_request *kaval_call(enum verb_id verb, struct pack *args, int64_t timeout_ms,
                                 kaval_done *done, void *context)
{
	static uint32_t last_id;
	struct kaval_request *r = xcalloc(1, sizeof *r);

	last_id = MAX(last_id + 1, ID_FIRST_FREE);
	*r = (struct kaval_request){
		.id = last_id, .verb = verb, .args = *args, .done = done, .context = context
	};
	r->began_ms = clock_now_ms();
	r->has_limit = timeout_ms;
	if (r->has_limit)
		timer_ensure(&hang_check, SLOW_MS);
	*args = (struct pack){ 0 };
	TAILQ_INSERT_TAIL(&requests, r, entry);
	timer_init(&r->timeout, on_timeout, r);
	if (timeout_ms)
		timer_start(&r->timeout,
		            phase < LISTING && (keeper_problem() || other_wire) ? 0 : timeout_ms);
	if (phase >= LISTING)
		send_request(r);
	return r;
}

struct kaval_request *kaval_call_on(enum verb_id verb, const char *id, int64_t timeout_ms,
                                    kaval_done *done, void *context)
{
	struct pack args = { 0 };

	pack_str(&args, "id", id);
	return kaval_call(verb, &args, timeout_ms, done, context);
}

void kaval_sync(const char *id, kaval_done *done, void *context)
{
	kaval_call_on(VERB_PTY_SYNC, id, KAVAL_SYNC_MS, done, context);
}

static void on_hello(value *hello)
{
	int64_t wire = value_int(hello, "wire", -1);
	struct kaval_request *r;

	other_wire = wire == WIRE_VERSION ? 0 : wire;
	if (other_wire)
		return;
	phase = LISTING;
	/* The pending calls go first, so that the list omits any terminal that they release. */
	TAILQ_FOREACH(r, &requests, entry)
		send_request(r);
	events->listing();
	send_call(ID_SUBSCRIBE, VERB_PTY_SUBSCRIBE, NULL);
}

static void on_response(const struct message *m, int *fd)
{
	struct kaval_request *r;
	struct error err;

	TAILQ_FOREACH(r, &requests, entry)
		if (r->id == m->id)
			break;
	if (!r)
		return;
	struct kaval_answer answer = { message_failed(m, &err) ? &err : NULL, m->body,
		                       fd_take(fd) };
	finish(r, &answer);
	closep(&answer.fd);
}

static void on_message(void *context UNUSED, struct message *m, int *fd)
{
	if (m->type != MESSAGE_RESPONSE) {
		if (value_is(m->method, NULL, "terminal"))
			events->terminal(m->body, fd);
		else if (value_is(m->method, NULL, "stirred"))
			events->had_output(m->body);
		else if (value_is(m->method, NULL, "backlog"))
			events->has_backlog(m->body);
	} else if (m->id >= ID_FIRST_FREE) {
		on_response(m, fd);
	} else if (m->error) {
		peer_close(peer, "kaval refuses to list its terminals");
	} else if (m->id == ID_HELLO) {
		on_hello(m->body);
		update_settled();
	} else {
		phase = UP;
		retry_ms = 0;
		events->listed();
		update_settled();
	}
}

static void schedule_retry(void)
{
	retry_ms = backoff_next_ms(retry_ms, RETRY_FIRST_MS, RETRY_MAX_MS);
	timer_start(&retry, retry_ms);
}

static void on_closed(void *context UNUSED)
{
	peer = NULL;
	phase = DOWN;
	other_wire = 0;
	schedule_retry();
	update_settled();
}

static void connect_to_kaval(void *context UNUSED)
{
	static const struct peer_events peer_events = { on_message, NULL, on_closed };

	if (peer)
		return;
	int fd = socket_connect_root(&state_root, DAEMON_KAVAL);
	if (fd < 0) {
		schedule_retry();
		return;
	}
	peer = peer_new(fd, false, &peer_events, NULL);
	phase = HELLO;
	send_call(ID_HELLO, VERB_HELLO, NULL);
}

void kaval_on_keeper_changed(void)
{
	retry_ms = 0;
	connect_to_kaval(NULL);
	update_settled();
}

void kaval_start(const struct kaval_events *handlers)
{
	events = handlers;
	update_settled();
	keeper_monitor_start(kaval_on_keeper_changed);
	connect_to_kaval(NULL);
}

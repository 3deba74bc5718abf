#include "clients/web/bridge.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <wslay/wslay.h>

#include "clients/common/connector.h"
#include "clients/common/hang_check.h"
#include "clients/web/auth_db.h"
#include "clients/web/http.h"
#include "clients/web/http_server.h"
#include "proto/endpoint/watchdog.h"
#include "proto/lib/clock.h"
#include "proto/lib/list.h"
#include "proto/lib/loop.h"
#include "proto/lib/utf8.h"

enum { BRIDGES_MAX = 256, MESSAGE_MAX = MIB, CHUNK_BYTES = 64 * KIB, QUEUE_BYTES = 256 * KIB };
enum { DIAL_MS = 10000, PINGS_UNANSWERED_MAX = 3, CLOSE_TIMEOUT_MS = 5000 };
#define PING_MS clock_env_ms("KOLU_TEST_WEB_PING_MS", 15000)
enum { KEY_LEN = 24, CLOSE_REVOKED = 4401 };

struct bridge {
	TAILQ_ENTRY(bridge) entry;
	struct evhttp_connection *connection;
	struct bufferevent *browser; /* owned by the connection */
	wslay_event_context_ptr frames;
	struct bufferevent *daemon; /* has no socket until the dial is over */
	struct connector *dial;
	struct io_event dialled;
	struct timer ping_timer;  /* while closing, the timeout for the close handshake */
	struct timer stall_timer; /* runs while input awaits a local daemon's answer */
	const char *state_root;
	char login[AUTH_DB_ID_SIZE];
	int64_t window, unacknowledged;
	int unanswered_pings;
	bool is_closing;
};

static TAILQ_HEAD(, bridge) bridges = TAILQ_HEAD_INITIALIZER(bridges);
static size_t bridge_count;

static size_t queued_output(struct bufferevent *stream)
{
	return evbuffer_get_length(bufferevent_get_output(stream));
}

/* Pause reading while a chunk of input is unprocessed. A read watermark would not do: libevent
 * calls back in a busy loop for as long as the input is above the mark. */
static void throttle_reading(struct bufferevent *stream)
{
	if (evbuffer_get_length(bufferevent_get_input(stream)) < CHUNK_BYTES)
		bufferevent_enable(stream, EV_READ);
	else
		bufferevent_disable(stream, EV_READ);
}

/* Flushes first, because keystrokes may have arrived together with the close frame. */
static void disconnect_daemon(struct bridge *b)
{
	if (b->daemon && bufferevent_getfd(b->daemon) >= 0) {
		evbuffer_unfreeze(bufferevent_get_output(b->daemon), true);
		evbuffer_write(bufferevent_get_output(b->daemon), bufferevent_getfd(b->daemon));
	}
	io_event_free(&b->dialled);
	connector_free(&b->dial);
	if (b->daemon)
		bufferevent_free(b->daemon);
	b->daemon = NULL;
}

static void bridge_free(struct bridge *b)
{
	TAILQ_REMOVE(&bridges, b, entry);
	bridge_count--;
	disconnect_daemon(b);
	timer_free(&b->ping_timer);
	timer_free(&b->stall_timer);
	wslay_event_context_free(b->frames);
	evhttp_connection_free(b->connection);
	free(b);
}

static void send_message(struct bridge *b, uint8_t opcode, struct bytes data)
{
	wslay_event_queue_msg(b->frames, &(struct wslay_event_msg){ opcode, data.ptr, data.len });
	wslay_event_send(b->frames);
}

/* The bridge is freed later, from the loop. */
static void begin_closing(struct bridge *b, uint16_t status, const char *why)
{
	AUTO(buf_free) struct buf text = { 0 };

	if (b->is_closing)
		return;
	b->is_closing = true;
	disconnect_daemon(b);
	utf8_printable(&text, bytes_of(why));
	if (text.len)
		send_message(b, WSLAY_TEXT_FRAME, buf_bytes(&text));
	wslay_event_queue_close(b->frames, status, NULL, 0);
	wslay_event_send(b->frames);
	timer_start(&b->ping_timer, CLOSE_TIMEOUT_MS);
}

/* Output beyond the limits stays in the daemon's socket, so the daemon sees a slow reader. */
static void relay_to_browser(struct bridge *b, bool ignore_limits)
{
	struct evbuffer *input = bufferevent_get_input(b->daemon);
	size_t len;

	if (evbuffer_get_length(input))
		timer_stop(&b->stall_timer);
	while ((len = MIN(evbuffer_get_length(input), CHUNK_BYTES)) &&
	       (ignore_limits || (queued_output(b->browser) < QUEUE_BYTES &&
	                          (!b->window || b->unacknowledged < b->window)))) {
		send_message(b, WSLAY_BINARY_FRAME,
		             (struct bytes){ evbuffer_pullup(input, (ssize_t)len), len });
		evbuffer_drain(input, len);
		b->unacknowledged += (int64_t)len;
	}
	if (!b->dial)
		throttle_reading(b->daemon);
}

static void relay(struct bufferevent *stream UNUSED, void *context)
{
	struct bridge *b = context;
	bool has_failed = wslay_event_recv(b->frames) < 0 || wslay_event_send(b->frames) < 0;

	if (has_failed || !wslay_event_want_read(b->frames))
		begin_closing(b, WSLAY_CODE_PROTOCOL_ERROR, "");
	throttle_reading(b->browser);
	if (b->daemon)
		relay_to_browser(b, false);
	else if (!queued_output(b->browser) && wslay_event_get_close_received(b->frames))
		timer_start(&b->ping_timer, 0);
}

/* Reading also pauses while our output is backed up, as each ping of the client queues a pong. */
static ssize_t read_frames(wslay_event_context_ptr frames, uint8_t *out, size_t room,
                           int flags UNUSED, void *context)
{
	struct bridge *b = context;
	bool is_full = (b->daemon && queued_output(b->daemon) >= QUEUE_BYTES) ||
	               queued_output(b->browser) >= 2 * (size_t)QUEUE_BYTES;
	size_t len = is_full ? 0 : bufferevent_read(b->browser, out, room);

	if (!len) {
		wslay_event_set_error(frames, WSLAY_ERR_WOULDBLOCK);
		return -1;
	}
	b->unanswered_pings = 0;
	return (ssize_t)len;
}

static ssize_t write_frames(wslay_event_context_ptr frames UNUSED, const uint8_t *data, size_t len,
                            int flags UNUSED, void *context)
{
	struct bridge *b = context;

	return bufferevent_write(b->browser, data, len) < 0 ? -1 : (ssize_t)len;
}

static void on_message(wslay_event_context_ptr frames UNUSED,
                       const struct wslay_event_on_msg_recv_arg *m, void *context)
{
	struct bridge *b = context;

	if (!b->daemon || !m->msg_length)
		return;
	if (m->opcode == WSLAY_BINARY_FRAME) {
		bufferevent_write(b->daemon, m->msg, m->msg_length);
		if (b->stall_timer.event)
			timer_ensure(&b->stall_timer, HANG_CHECK_FIRST_MS);
	} else if (m->opcode == WSLAY_TEXT_FRAME) {
		AUTO(freep) char *text = xstrndup((const char *)m->msg, m->msg_length);
		int64_t count = strtoll(text, NULL, 10);

		b->unacknowledged -= MIN(MAX(count, 0), b->unacknowledged);
	}
}

static void on_browser_lost(struct bufferevent *stream UNUSED, short what, void *context)
{
	if (what & (BEV_EVENT_EOF | BEV_EVENT_ERROR))
		bridge_free(context);
}

static void on_daemon_lost(struct bufferevent *stream UNUSED, short what UNUSED, void *context)
{
	relay_to_browser(context, true);
	begin_closing(context, WSLAY_CODE_GOING_AWAY, "the connection was lost");
}

static void on_dialled(void *context)
{
	struct bridge *b = context;
	struct error err;
	int fd = connector_take(b->dial, &err);

	io_event_free(&b->dialled);
	connector_free(&b->dial);
	if (fd < 0) {
		begin_closing(b, WSLAY_CODE_INTERNAL_SERVER_ERROR, err.message);
		return;
	}
	bufferevent_setfd(b->daemon, fd);
	bufferevent_enable(b->daemon, EV_READ | EV_WRITE);
}

/* The daemon has been slow to answer, so ask the watchdog to check whether it hangs. */
static void on_stall(void *context)
{
	const struct bridge *b = context;
	AUTO(root_close) struct root root = { 0 };

	if (root_open(b->state_root, false, &root, &(struct error){ 0 }) == 0)
		watchdog_request_check(&root);
}

static void check_login(struct bridge *b)
{
	if (!b->is_closing && !auth_db_has_login(b->login))
		begin_closing(b, CLOSE_REVOKED, "this login has ended");
}

static void on_ping_timer(void *context)
{
	struct bridge *b = context;

	if (b->is_closing || b->unanswered_pings++ == PINGS_UNANSWERED_MAX) {
		bridge_free(b);
		return;
	}
	timer_start(&b->ping_timer, PING_MS);
	send_message(b, WSLAY_PING, bytes_of(""));
	check_login(b);
}

void bridge_check_logins(void)
{
	struct bridge *b;

	TAILQ_FOREACH(b, &bridges, entry)
		check_login(b);
}

static bool header_has(struct evhttp_request *request, const char *name, const char *word)
{
	const char *text = http_header(request, name);

	return text && strcasestr(text, word);
}

/* RFC 6455, section 4.2.2. The page offers two subprotocols, "kolu" and its ticket. A browser drops
 * the connection unless the server chooses one of them. */
static void accept_handshake(struct bufferevent *browser, const char *key, bool offers_protocol)
{
	AUTO(freep) char *salted = xasprintf("%s258EAFA5-E914-47DA-95CA-C5AB0DC85B11", key);
	uint8_t digest[SHA_DIGEST_LENGTH], encoded[2 * SHA_DIGEST_LENGTH];

	EVP_EncodeBlock(encoded, SHA1((uint8_t *)salted, strlen(salted), digest), sizeof digest);
	evbuffer_add_printf(
	        bufferevent_get_output(browser),
	        "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
	        "Sec-WebSocket-Accept: %s\r\n%s\r\n",
	        encoded, offers_protocol ? "Sec-WebSocket-Protocol: kolu\r\n" : "");
}

static struct bridge *bridge_new(struct evhttp_connection *connection)
{
	static const struct wslay_event_callbacks CALLBACKS = {
		.recv_callback = read_frames,
		.send_callback = write_frames,
		.on_msg_recv_callback = on_message,
	};
	struct bridge *b = xcalloc(1, sizeof *b);

	b->connection = connection;
	b->browser = evhttp_connection_get_bufferevent(connection);
	b->daemon = bufferevent_socket_new(loop_base(), -1, BEV_OPT_CLOSE_ON_FREE);
	if (!b->daemon || wslay_event_context_server_init(&b->frames, &CALLBACKS, b) < 0)
		abort();
	wslay_event_config_set_max_recv_msg_length(b->frames, MESSAGE_MAX);
	bufferevent_disable(b->daemon, EV_WRITE);
	bufferevent_setwatermark(b->browser, EV_READ, 0, 0);
	bufferevent_setcb(b->daemon, relay, relay, on_daemon_lost, b);
	bufferevent_setcb(b->browser, relay, relay, on_browser_lost, b);
	bufferevent_enable(b->browser, EV_READ | EV_WRITE);
	/* Only after enabling, or evhttp's timeout would still end an idle socket. */
	bufferevent_set_timeouts(b->browser, NULL, NULL);
	timer_init(&b->ping_timer, on_ping_timer, b);
	timer_start(&b->ping_timer, PING_MS);
	TAILQ_INSERT_TAIL(&bridges, b, entry);
	bridge_count++;
	return b;
}

void bridge_open(struct evhttp_request *request, const struct bridge_target *target)
{
	const char *key = http_header(request, "Sec-WebSocket-Key");
	const char *version = http_header(request, "Sec-WebSocket-Version");
	struct error err;

	if (!header_has(request, "Upgrade", "websocket") ||
	    !header_has(request, "Connection", "upgrade") || !key || strlen(key) != KEY_LEN ||
	    !version || !streq(version, "13")) {
		http_set_header(request, "Sec-WebSocket-Version", "13");
		http_reply(request, HTTP_UPGRADE_REQUIRED,
		           "This address takes a WebSocket, of version 13.");
		return;
	}
	if (bridge_count == BRIDGES_MAX) {
		http_reply(request, HTTP_SERVUNAVAIL, "%d WebSockets are open already.",
		           BRIDGES_MAX);
		return;
	}
	http_log(request, 101);
	struct bridge *b = bridge_new(http_server_release(request));

	b->window = target->window;
	b->state_root = target->endpoint.state_root;
	if (endpoint_sees_caller(&target->endpoint) && !target->endpoint.socket)
		timer_init(&b->stall_timer, on_stall, b);
	snprintf(b->login, sizeof b->login, "%s", target->login);
	accept_handshake(b->browser, key, header_has(request, "Sec-WebSocket-Protocol", "kolu,"));
	b->dial = connector_start(&target->endpoint, target->daemon, target->starting,
	                          clock_now_ms() + DIAL_MS, &err);
	if (b->dial)
		io_event_start(&b->dialled, connector_fd(b->dial), EV_READ, on_dialled, b);
	else
		begin_closing(b, WSLAY_CODE_INTERNAL_SERVER_ERROR, err.message);
}

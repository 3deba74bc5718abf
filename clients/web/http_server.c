#include "clients/web/http_server.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <strings.h>

#include "clients/web/http.h"
#include "proto/lib/clock.h"
#include "proto/lib/hash.h"
#include "proto/lib/list.h"
#include "proto/lib/loop.h"
#include "proto/lib/rate.h"

enum { CLIENTS_MAX = 256, HEADERS_MAX = 32 * KIB, BODY_MAX = 4 * KIB };
/* The time from one request to the end of the next, even if its bytes keep trickling in. */
#define REQUEST_TIMEOUT_MS clock_env_ms("KOLU_TEST_WEB_REQUEST_MS", 60000)
enum { BURST = 300, ANONYMOUS_GAP_MS = 100, LOGGED_IN_GAP_MS = 10, ADDRESS_BUCKETS = 1024 };

struct http_client {
	TAILQ_ENTRY(http_client) entry; /* in order of last request, oldest first */
	struct evhttp_connection *connection;
	struct timer deadline;
};

static TAILQ_HEAD(, http_client) clients = TAILQ_HEAD_INITIALIZER(clients);
static size_t client_count;
static void (*serve_request)(struct evhttp_request *request);

static void untrack_client(struct evhttp_connection *connection, void *context)
{
	struct http_client *c = context;

	evhttp_connection_set_closecb(connection, NULL, NULL);
	TAILQ_REMOVE(&clients, c, entry);
	client_count--;
	timer_free(&c->deadline);
	free(c);
}

static void close_client(void *context)
{
	struct evhttp_connection *connection = ((struct http_client *)context)->connection;

	untrack_client(connection, context);
	evhttp_connection_free(connection);
}

/* evhttp 2.1 has no callback for a new connection, so this runs one turn of the loop after
 * new_stream. By then evhttp has made the connection the argument of the stream's callbacks, or has
 * cleared them if the connection has already closed. */
static void track_client(int fd UNUSED, short what UNUSED, void *stream)
{
	void *connection = NULL;

	bufferevent_getcb(stream, NULL, NULL, NULL, &connection);
	bufferevent_decref(stream);
	if (!connection)
		return;
	if (client_count == CLIENTS_MAX)
		close_client(TAILQ_FIRST(&clients));
	struct http_client *c = xcalloc(1, sizeof *c);

	c->connection = connection;
	timer_init(&c->deadline, close_client, c);
	timer_start(&c->deadline, REQUEST_TIMEOUT_MS);
	evhttp_connection_set_closecb(connection, untrack_client, c);
	TAILQ_INSERT_TAIL(&clients, c, entry);
	client_count++;
}

/* Another server on this host name can set more cookies than HEADERS_MAX allows. The browser would
 * send them to kolu too, which would lock the user out. kolu reads no cookies, so a long Cookie
 * line is emptied as it arrives.
 *
 * evhttp has consumed the whole lines of earlier reads, so an unfinished line is at the front of
 * the input. A body cannot be mistaken for one: evhttp leaves at most BODY_MAX of a body unread. */
static void drop_long_cookies(struct evbuffer *input, const struct evbuffer_cb_info *change,
                              void *context UNUSED)
{
	static const char NAME[] = "Cookie:";
	char front[sizeof NAME - 1];

	if (!change->n_added || change->orig_size <= BODY_MAX ||
	    evbuffer_copyout(input, front, sizeof front) != sizeof front ||
	    strncasecmp(front, NAME, sizeof front) != 0)
		return;
	ssize_t end = evbuffer_search_eol(input, NULL, NULL, EVBUFFER_EOL_CRLF).pos;
	size_t len = end < 0 ? evbuffer_get_length(input) : (size_t)end;

	if (len <= BODY_MAX)
		return;
	evbuffer_drain(input, len);
	evbuffer_prepend(input, NAME, sizeof front);
}

/* Aborts on failure, because evhttp would answer a NULL by serving without TLS. */
static struct bufferevent *new_stream(struct event_base *base, void *tls)
{
	SSL *session = tls ? SSL_new(tls) : NULL;
	struct bufferevent *stream =
	        tls ? bufferevent_openssl_socket_new(base, -1, session, BUFFEREVENT_SSL_ACCEPTING,
	                                             BEV_OPT_CLOSE_ON_FREE)
	            : bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);

	if (!stream || (tls && !session) ||
	    !evbuffer_add_cb(bufferevent_get_input(stream), drop_long_cookies, NULL) ||
	    event_base_once(base, -1, EV_TIMEOUT, track_client, stream, NULL) < 0)
		abort();
	bufferevent_incref(stream);
	/* Bound the input, as evhttp keeps reading while it writes a reply. */
	bufferevent_setwatermark(stream, EV_READ, 0, 2 * (size_t)HEADERS_MAX);
	return stream;
}

static struct http_client *client_of(struct evhttp_request *request)
{
	struct http_client *c;

	TAILQ_FOREACH(c, &clients, entry)
		if (c->connection == evhttp_request_get_connection(request))
			break;
	return c;
}

static void on_request(struct evhttp_request *request, void *context UNUSED)
{
	struct http_client *c = client_of(request);

	if (c) {
		TAILQ_REMOVE(&clients, c, entry);
		TAILQ_INSERT_TAIL(&clients, c, entry);
		timer_start(&c->deadline, REQUEST_TIMEOUT_MS);
	}
	serve_request(request);
}

void http_server_listen(int listener, SSL_CTX *tls, void (*serve)(struct evhttp_request *request))
{
	static struct evhttp *http;

	http = evhttp_new(loop_base());
	if (!http || evhttp_accept_socket(http, listener) < 0)
		abort();
	serve_request = serve;
	evhttp_set_bevcb(http, new_stream, tls);
	evhttp_set_gencb(http, on_request, NULL);
	evhttp_set_max_headers_size(http, HEADERS_MAX);
	evhttp_set_max_body_size(http, BODY_MAX);
}

bool http_server_check_rate(struct evhttp_request *request, bool is_logged_in)
{
	static struct token_bucket logged_in, by_address[ADDRESS_BUCKETS];
	size_t index = hash_bytes(bytes_of(http_peer_address(request))) % ADDRESS_BUCKETS;
	struct token_bucket *bucket = is_logged_in ? &logged_in : &by_address[index];
	int64_t gap_ms = is_logged_in ? LOGGED_IN_GAP_MS : ANONYMOUS_GAP_MS,
	        now_ms = clock_now_ms();

	if (token_bucket_ready_at(bucket, BURST * gap_ms) > now_ms)
		return false;
	token_bucket_spend(bucket, now_ms, gap_ms);
	return true;
}

struct evhttp_connection *http_server_release(struct evhttp_request *request)
{
	struct evhttp_connection *connection = evhttp_request_get_connection(request);
	struct http_client *c = client_of(request);

	if (c)
		untrack_client(connection, c);
	evbuffer_remove_cb(bufferevent_get_input(evhttp_connection_get_bufferevent(connection)),
	                   drop_long_cookies, NULL);
	return connection;
}

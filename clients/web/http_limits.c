#include "clients/web/http_limits.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <strings.h>

#include "proto/lib/clock.h"
#include "proto/lib/hash.h"
#include "proto/lib/list.h"
#include "proto/lib/loop.h"
#include "proto/lib/rate.h"

enum { VISITORS_MAX = 256, HEADERS_MAX = 32 * KIB, BODY_MAX = 4 * KIB };
/* From one request to the end of the next, however it trickles in. */
#define REQUEST_MS clock_env_ms("KOLU_TEST_WEB_REQUEST_MS", 60000)
enum { BURST = 300, STRANGER_GAP_MS = 100, MEMBER_GAP_MS = 10, STRANGER_BUCKETS = 1024 };

struct visitor {
	TAILQ_ENTRY(visitor) entry; /* the one that has been silent longest is first */
	struct evhttp_connection *connection;
	struct timer deadline;
};

static TAILQ_HEAD(, visitor) visitors = TAILQ_HEAD_INITIALIZER(visitors);
static size_t visitor_count;
static void (*serve_request)(struct evhttp_request *request);

static void forget(struct evhttp_connection *connection, void *context)
{
	struct visitor *v = context;

	evhttp_connection_set_closecb(connection, NULL, NULL);
	TAILQ_REMOVE(&visitors, v, entry);
	visitor_count--;
	timer_free(&v->deadline);
	free(v);
}

static void dismiss(void *context)
{
	struct evhttp_connection *connection = ((struct visitor *)context)->connection;

	forget(connection, context);
	evhttp_connection_free(connection);
}

/* evhttp 2.1 tells nobody of a new connection. By now it has made that the argument of the
 * stream's callbacks, or cleared them if it is over already. */
static void adopt(int fd UNUSED, short what UNUSED, void *stream)
{
	void *connection = NULL;

	bufferevent_getcb(stream, NULL, NULL, NULL, &connection);
	bufferevent_decref(stream);
	if (!connection)
		return;
	if (visitor_count == VISITORS_MAX)
		dismiss(TAILQ_FIRST(&visitors));
	struct visitor *v = xcalloc(1, sizeof *v);

	v->connection = connection;
	timer_init(&v->deadline, dismiss, v);
	timer_start(&v->deadline, REQUEST_MS);
	evhttp_connection_set_closecb(connection, forget, v);
	TAILQ_INSERT_TAIL(&visitors, v, entry);
	visitor_count++;
}

/* Any other server of this host name can have the browser send kolu more cookies than HEADERS_MAX,
 * which would lock the user out. kolu reads none, so a long Cookie line is emptied as it arrives.
 *
 * evhttp has taken all the whole lines from before this read, so an unfinished one is at the front.
 * A body cannot be mistaken for one, as evhttp never leaves more than BODY_MAX of a body unread. */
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

/* Given NULL, evhttp would go on without TLS. */
static struct bufferevent *new_stream(struct event_base *base, void *tls)
{
	SSL *session = tls ? SSL_new(tls) : NULL;
	struct bufferevent *stream =
	        tls ? bufferevent_openssl_socket_new(base, -1, session, BUFFEREVENT_SSL_ACCEPTING,
	                                             BEV_OPT_CLOSE_ON_FREE)
	            : bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);

	if (!stream || (tls && !session) ||
	    !evbuffer_add_cb(bufferevent_get_input(stream), drop_long_cookies, NULL) ||
	    event_base_once(base, -1, EV_TIMEOUT, adopt, stream, NULL) < 0)
		abort();
	bufferevent_incref(stream);
	/* evhttp reads on while it writes a reply. */
	bufferevent_setwatermark(stream, EV_READ, 0, 2 * (size_t)HEADERS_MAX);
	return stream;
}

static struct visitor *visitor_of(struct evhttp_request *request)
{
	struct visitor *v;

	TAILQ_FOREACH(v, &visitors, entry)
		if (v->connection == evhttp_request_get_connection(request))
			break;
	return v;
}

static void on_request(struct evhttp_request *request, void *context UNUSED)
{
	struct visitor *v = visitor_of(request);

	if (v) {
		TAILQ_REMOVE(&visitors, v, entry);
		TAILQ_INSERT_TAIL(&visitors, v, entry);
		timer_start(&v->deadline, REQUEST_MS);
	}
	serve_request(request);
}

void http_limits_open(int listener, SSL_CTX *tls, void (*serve)(struct evhttp_request *request))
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

const char *http_limits_address(struct evhttp_request *request)
{
	char *address;
	uint16_t port;

	evhttp_connection_get_peer(evhttp_request_get_connection(request), &address, &port);
	return address;
}

bool http_limits_admits(struct evhttp_request *request, bool is_logged_in)
{
	static struct token_bucket logged_in, by_address[STRANGER_BUCKETS];
	size_t index = hash_bytes(bytes_of(http_limits_address(request))) % STRANGER_BUCKETS;
	struct token_bucket *bucket = is_logged_in ? &logged_in : &by_address[index];
	int64_t gap_ms = is_logged_in ? MEMBER_GAP_MS : STRANGER_GAP_MS, now_ms = clock_now_ms();

	if (token_bucket_ready_at(bucket, BURST * gap_ms) > now_ms)
		return false;
	token_bucket_spend(bucket, now_ms, gap_ms);
	return true;
}

struct evhttp_connection *http_limits_release(struct evhttp_request *request)
{
	struct evhttp_connection *connection = evhttp_request_get_connection(request);
	struct visitor *v = visitor_of(request);

	if (v)
		forget(connection, v);
	evbuffer_remove_cb(bufferevent_get_input(evhttp_connection_get_bufferevent(connection)),
	                   drop_long_cookies, NULL);
	return connection;
}

#include "clients/web/http.h"

#include <event2/buffer.h>
#include <event2/keyvalq_struct.h>
#include <stdarg.h>

#include "clients/common/output.h"
#include "proto/wire/json.h"

/* xterm.js needs inline styles. They can leak nothing, as images and fonts must be our own. */
#define POLICY                                                                                     \
	"default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "                \
	"img-src 'self' data:; font-src 'self'; connect-src 'self'; worker-src 'self'; "           \
	"frame-src 'self'; manifest-src 'self'; base-uri 'none'; form-action 'none'; "             \
	"frame-ancestors 'none'"

bool http_is_verbose;

const char *http_header(struct evhttp_request *request, const char *name)
{
	return evhttp_find_header(evhttp_request_get_input_headers(request), name);
}

const char *http_peer_address(struct evhttp_request *request)
{
	char *address;
	uint16_t port;

	evhttp_connection_get_peer(evhttp_request_get_connection(request), &address, &port);
	return address;
}

char *http_field(const char *form, const char *name)
{
	struct evkeyvalq fields;

	if (!form || evhttp_parse_query_str(form, &fields) < 0)
		return NULL;
	char *text = xstrdup(evhttp_find_header(&fields, name));
	evhttp_clear_headers(&fields);
	return text;
}

void http_set_header(struct evhttp_request *request, const char *name, const char *text)
{
	struct evkeyvalq *headers = evhttp_request_get_output_headers(request);

	if (!evhttp_find_header(headers, name))
		evhttp_add_header(headers, name, text);
}

/* The query is left out, as it may hold the token. */
void http_log(struct evhttp_request *request, int status)
{
	const char *target = evhttp_request_get_uri(request);

	if (http_is_verbose)
		output_complaint("%s %d %.*s", http_peer_address(request), status,
		                 (int)MIN(strcspn(target, "?"), 200), target);
}

void http_send(struct evhttp_request *request, int status, const char *type)
{
	struct evbuffer *body = evhttp_request_get_output_buffer(request);

	http_set_header(request, "Content-Type", type);
	http_set_header(request, "Content-Security-Policy", POLICY);
	http_set_header(request, "Cache-Control", "no-store");
	http_set_header(request, "X-Content-Type-Options", "nosniff");
	http_set_header(request, "Referrer-Policy", "strict-origin");
	http_set_header(request, "Cross-Origin-Opener-Policy", "same-origin");
	http_set_header(request, "Cross-Origin-Resource-Policy", "same-origin");
	if (evhttp_request_get_command(request) == EVHTTP_REQ_HEAD)
		evbuffer_drain(body, evbuffer_get_length(body));
	http_log(request, status);
	evhttp_send_reply(request, status, status == HTTP_TOO_MANY ? "Too Many Requests" : NULL,
	                  NULL);
}

void http_reply(struct evhttp_request *request, int status, const char *format, ...)
{
	struct evbuffer *body = evhttp_request_get_output_buffer(request);
	va_list args;

	va_start(args, format);
	evbuffer_add_vprintf(body, format, args);
	va_end(args);
	evbuffer_add(body, "\n", 1);
	http_send(request, status, "text/plain; charset=utf-8");
}

void http_reply_json(struct evhttp_request *request, struct pack *map)
{
	AUTO(json_decrefp) json_t *json = json_from_pack(map);
	AUTO(buf_free) struct buf text = { 0 };

	json_append(&text, json, false);
	evbuffer_add(evhttp_request_get_output_buffer(request), text.ptr, text.len);
	http_send(request, HTTP_OK, "application/json");
}

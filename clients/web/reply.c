#include "clients/web/reply.h"

#include <event2/buffer.h>
#include <event2/keyvalq_struct.h>
#include <stdarg.h>

#include "clients/common/json.h"
#include "clients/common/output.h"
#include "clients/web/http_limits.h"

/* xterm.js writes style sheets and attributes. No style can reach out, as images and fonts cannot.
 */
#define POLICY                                                                                     \
	"default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' " \
	"data:; "                                                                                  \
	"font-src 'self'; connect-src 'self'; worker-src 'self'; frame-src 'self'; manifest-src "  \
	"'self'; "                                                                                 \
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

static bool is_verbose;

void reply_be_verbose(bool verbose)
{
	is_verbose = verbose;
}

const char *request_header(struct evhttp_request *request, const char *name)
{
	return evhttp_find_header(evhttp_request_get_input_headers(request), name);
}

char *form_field(const char *form, const char *name)
{
	struct evkeyvalq fields;

	if (!form || evhttp_parse_query_str(form, &fields) < 0)
		return NULL;
	char *text = xstrdup(evhttp_find_header(&fields, name));
	evhttp_clear_headers(&fields);
	return text;
}

void reply_header(struct evhttp_request *request, const char *name, const char *text)
{
	struct evkeyvalq *headers = evhttp_request_get_output_headers(request);

	if (!evhttp_find_header(headers, name))
		evhttp_add_header(headers, name, text);
}

/* Without the query, which may hold the token. */
void reply_note(struct evhttp_request *request, int status)
{
	const char *target = evhttp_request_get_uri(request);

	if (is_verbose)
		output_complaint("%s %d %.*s", http_limits_address(request), status,
		                 (int)MIN(strcspn(target, "?"), 200), target);
}

void reply_send(struct evhttp_request *request, int status, const char *type)
{
	struct evbuffer *body = evhttp_request_get_output_buffer(request);

	reply_header(request, "Content-Type", type);
	reply_header(request, "Content-Security-Policy", POLICY);
	reply_header(request, "Cache-Control", "no-store");
	reply_header(request, "X-Content-Type-Options", "nosniff");
	reply_header(request, "Referrer-Policy", "strict-origin");
	reply_header(request, "Cross-Origin-Opener-Policy", "same-origin");
	reply_header(request, "Cross-Origin-Resource-Policy", "same-origin");
	if (evhttp_request_get_command(request) == EVHTTP_REQ_HEAD)
		evbuffer_drain(body, evbuffer_get_length(body));
	reply_note(request, status);
	evhttp_send_reply(request, status, status == HTTP_TOO_MANY ? "Too Many Requests" : NULL,
	                  NULL);
}

void reply_text(struct evhttp_request *request, int status, const char *format, ...)
{
	struct evbuffer *body = evhttp_request_get_output_buffer(request);
	va_list args;

	va_start(args, format);
	evbuffer_add_vprintf(body, format, args);
	va_end(args);
	evbuffer_add(body, "\n", 1);
	reply_send(request, status, "text/plain; charset=utf-8");
}

void reply_json(struct evhttp_request *request, struct pack *map)
{
	AUTO(json_release) json_t *json = json_from_pack(map);
	AUTO(buf_free) struct buf text = { 0 };

	json_append(&text, json, false);
	evbuffer_add(evhttp_request_get_output_buffer(request), text.ptr, text.len);
	reply_send(request, HTTP_OK, "application/json");
}

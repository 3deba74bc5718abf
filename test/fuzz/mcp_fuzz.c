/* Any bytes, in any pieces, through all that kolu-mcp does to its input short of asking padi. */
#include "clients/mcp/session.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_answer(const json_t *answer)
{
	if (!json_has(answer, "jsonrpc", "2.0") ||
	    !json_object_get(answer, "result") == !json_object_get(answer, "error"))
		abort();
}

/* Whatever came in, each line that goes out is an answer or a batch of them. */
static void check_output(struct bytes rest)
{
	struct error err;

	while (rest.len) {
		const uint8_t *end = memchr(rest.ptr, '\n', rest.len);
		if (!end)
			abort();
		struct bytes line = { rest.ptr, (size_t)(end - rest.ptr) };
		AUTO(json_decrefp) json_t *json = json_parse(line, &err);

		for (size_t i = 0; i < json_array_size(json); i++)
			check_answer(json_array_get(json, i));
		if (!json_array_size(json))
			check_answer(json);
		rest = bytes_skip(rest, line.len + 1);
	}
}

static void session_free(struct mcp_session *s)
{
	while (s->tasks.count)
		tasks_cancel(&s->tasks, TAILQ_FIRST(&s->tasks.list));
	line_reader_reset(&s->line);
	buf_free(&s->out.lines);
}

static void serve_in_pieces(struct bytes input, size_t piece, struct buf *output)
{
	AUTO(session_free) struct mcp_session s;

	session_init(&s);
	while (input.len) {
		struct bytes part = { input.ptr, MIN(piece, input.len) };

		input = bytes_skip(input, part.len);
		while (part.len)
			session_take(&s, &part);
	}
	session_take(&s, &(struct bytes){ (const uint8_t *)"\n", 1 });
	tasks_end_waits(&s.tasks);
	buf_add(output, buf_bytes(&s.out.lines).ptr, s.out.lines.len);
}

static void serve(struct bytes input)
{
	AUTO(buf_free) struct buf whole = { 0 }, pieces = { 0 };

	serve_in_pieces(input, input.len, &whole);
	serve_in_pieces(input, 1 + input.len % 7, &pieces);
	if (!bytes_equal(buf_bytes(&whole), buf_bytes(&pieces)))
		abort();
	check_output(buf_bytes(&whole));
}

#define REQUEST "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":"
#define STATELESS                                                                                  \
	"\"_meta\":{\"io.modelcontextprotocol/protocolVersion\":\"2026-07-28\","                   \
	"\"io.modelcontextprotocol/clientCapabilities\":{}}"

/* Chance seldom makes a whole request, so the first byte chooses what surrounds the rest. */
static const struct {
	const char *before, *after;
} FRAMES[] = {
	{ "", "" },
	{ REQUEST, "}" },
	{ REQUEST, ",\"params\":{" STATELESS "}}" },
	{ REQUEST "\"initialize\",\"params\":{\"protocolVersion\":\"2025-03-26\"}}\n[", "]" },
	{ REQUEST "\"resources/subscribe\",\"params\":{\"uri\":\"surface://cells/urgency\"}}\n",
	  "" },
	{ REQUEST "\"resources/read\",\"params\":{\"uri\":\"surface://collections/terminals/",
	  "\"}}" },
	{ REQUEST "\"subscriptions/listen\",\"params\":{" STATELESS ",", "}}" },
	{ REQUEST
	  "\"tools/list\",\"params\":{\"_meta\":{\"io.modelcontextprotocol/protocolVersion\":",
	  "}}}" },
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(buf_free) struct buf input = { 0 };

	if (!size)
		return 0;
	const struct verb *verb = &verbs[*data % VERBS];
	if (verb->tool)
		buf_printf(&input,
		           REQUEST "\"tools/call\",\"params\":{\"name\":\"%s\",\"arguments\":{",
		           verb->name);
	else
		buf_puts(&input, FRAMES[*data % COUNT(FRAMES)].before);
	buf_add(&input, data + 1, size - 1);
	buf_puts(&input, verb->tool ? "}}}" : FRAMES[*data % COUNT(FRAMES)].after);
	serve(buf_bytes(&input));
	return 0;
}

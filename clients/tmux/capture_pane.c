/* capture-pane. Row 0 is the top of the screen, and the history has the negative numbers. */
#include "clients/cli/text_line.h"
#include "clients/common/output.h"
#include "clients/tmux/request.h"
#include "clients/tmux/target.h"
#include "proto/screen/strip.h"

/* A dash stands for the furthest row. *out stays if the flag was not given. */
static int read_row(const char *text, int64_t furthest, int64_t *out, struct error *err)
{
	if (!text)
		return 0;
	int64_t number = target_number(text + (*text == '-'));

	if (number < 0 && !streq(text, "-"))
		return FAIL(err, ERR_USAGE, "kolu's tmux stand-in does not know the row %.40s",
		            text);
	*out = number < 0 ? furthest : *text == '-' ? -number : number;
	return 0;
}

/* How many rows a joined line took. */
static int64_t count_rows(struct bytes line, unsigned cols)
{
	AUTO(buf_free) struct buf plain = { 0 };
	int64_t rows = 0;

	strip_escapes(&(enum strip_state){ STRIP_TEXT }, line, &plain);
	for (struct bytes rest = buf_bytes(&plain); rest.len && *rest.ptr != '\n'; rows++)
		rest = bytes_skip(rest, text_wrap(rest, cols, false));
	return MAX(rows, 1);
}

/* Print the lines that have a row from first to last. The text ends at the screen's last row. */
static void print_rows(value *snapshot, bool is_joined, int64_t first, int64_t last)
{
	unsigned cols = (unsigned)value_int(snapshot, "cols", 1);
	int64_t rows = value_int(snapshot, "rows", 1), row = rows;
	AUTO(buf_free) struct buf text = { 0 }, chosen = { 0 };

	buf_add(&text, value_bytes(snapshot, "text").ptr, value_bytes(snapshot, "text").len);
	buf_byte(&text, '\n');
	for (struct bytes rest = buf_bytes(&text); rest.len;) {
		struct bytes line = bytes_take_line(&rest);

		row -= is_joined ? count_rows(line, cols) : 1;
	}
	first = MIN(first, rows - 1);
	last = MAX(last, row);
	for (struct bytes rest = buf_bytes(&text); rest.len && row <= last;) {
		struct bytes line = bytes_take_line(&rest);

		row += is_joined ? count_rows(line, cols) : 1;
		if (row > first)
			buf_add(&chosen, line.ptr, line.len);
	}
	output_write(buf_bytes(&chosen));
}

int tmux_capture_pane(struct tmux_request *r, struct error *err)
{
	AUTO(message_free) struct message snapshot = { 0 };
	AUTO(pack_free) struct pack args = { 0 };
	int64_t start = 0, end = INT32_MAX;

	if (!r->flags['p'])
		return FAIL(err, ERR_USAGE,
		            "capture-pane needs -p, as kolu's tmux stand-in has no buffers");
	if (read_row(r->flags['S'], INT32_MIN, &start, err) < 0 ||
	    read_row(r->flags['E'], INT32_MAX, &end, err) < 0)
		return -1;
	tmux_server_unlock(r->server);
	pack_str(&args, "id", r->target->terminal);
	pack_bool(&args, "viewport", MIN(start, end) >= 0);
	pack_bool(&args, "ansi", r->flags['e']);
	pack_bool(&args, "join", r->flags['J']);
	if (rpc_call(&r->server->padi, VERB_SNAPSHOT, &args, RPC_ANSWER_MS, &snapshot, err) < 0)
		return -1;
	print_rows(snapshot.body, r->flags['J'], MIN(start, end), MAX(start, end));
	return 0;
}

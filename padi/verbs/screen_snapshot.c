/* screen_snapshot and screen_scrollback: a terminal's text, however much there is. */
#include "padi/verbs/handlers.h"
#include "padi/verbs/screen_source.h"

static struct render_options options_of(const struct call *call)
{
	if (call->verb == VERB_SCROLLBACK)
		return (struct render_options){ .history = true,
			                        .ansi = true,
			                        .tail = (size_t)value_int(call->args, "lines", 0) };
	return (struct render_options){
		.history = !value_bool(call->args, "viewport"),
		.viewport = true,
		.ansi = value_bool(call->args, "ansi"),
		.join = value_bool(call->args, "join"),
		.tail = (size_t)value_int(call->args, "tail", 0),
	};
}

static int describe(const struct screen_read *r, struct pack *out)
{
	struct render_options options = options_of(r->call);
	struct bytes image = buf_bytes(&r->copy.image);
	AUTO(buf_free) struct buf text = { 0 };
	size_t lines = 0;

	int rc = screen_render(image, buf_bytes(&r->copy.history), options, &text, &lines);
	if (rc < 0)
		return rc;
	size_t blank = r->hides_blank_top && options.history ? strspn(buf_str(&text), "\n") : 0;
	buf_drop(&text, blank);
	lines -= blank;
	/* Lines are joined, not ended, by newlines. */
	pack_text(out, "text", (struct bytes){ buf_bytes(&text).ptr, text.len - (text.len > 0) });
	pack_int(out, "lines", (int64_t)lines);
	if (options.viewport) {
		pack_int(out, "cols", r->head.cols);
		pack_int(out, "rows", r->head.rows);
		pack_map(out, "cursor");
		pack_int(out, "x", r->head.cursor_x);
		pack_int(out, "y", r->head.cursor_y);
		pack_end(out);
		screen_pack_offset_and_hash(r, out);
	}
	return 0;
}

void verb_read_screen(struct call *call)
{
	struct render_options options = options_of(call);
	size_t lines = options.tail ? options.tail : STORE_HISTORY_LINES;

	screen_answer(call, options.history ? lines : 0, describe);
}

/* screen_snapshot and screen_scrollback: read the store, or the saved screen of a terminal that has
 * ended. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "padi/ended.h"
#include "padi/link/kaval.h"
#include "padi/verbs/handlers.h"
#include "proto/screen/render.h"

struct reading {
	struct call *call;
	char id[ID_SIZE];
	struct render_options options;
	bool began_in_a_window; /* below whatever that held, which is blank rows to us */
};

static void fail_damaged(struct call *call, int rc)
{
	if (rc == -EAGAIN)
		call_fail(call, "busy", "the screen changes faster than it can be read; try again");
	else if (rc == -EPROTO)
		call_fail(call, "damaged",
		          "the screen was written by another build; run `kolu upgrade`");
	else
		call_fail(call, "damaged", "the screen store is damaged");
}

static void reply_screen(const struct reading *r, const struct store_copy *copy)
{
	struct bytes image = buf_bytes(&copy->image);
	AUTO(pack_free) struct pack out = { 0 };
	AUTO(buf_free) struct buf text = { 0 };
	struct screen_head head;
	size_t lines = 0;
	char hash[17];

	int rc = screen_head_read(image, &head);
	if (rc == 0)
		rc = screen_render(image, buf_bytes(&copy->history), r->options, &text, &lines);
	if (rc < 0) {
		fail_damaged(r->call, rc);
		return;
	}
	size_t blank =
	        r->began_in_a_window && r->options.history ? strspn(buf_str(&text), "\n") : 0;
	buf_drop(&text, blank);
	lines -= blank;
	/* Lines are joined, not ended, by newlines. */
	pack_str(&out, "id", r->id);
	pack_text(&out, "text", (struct bytes){ buf_bytes(&text).ptr, text.len - (text.len > 0) });
	pack_int(&out, "lines", (int64_t)lines);
	if (r->options.viewport) {
		pack_int(&out, "cols", head.cols);
		pack_int(&out, "rows", head.rows);
		pack_map(&out, "cursor");
		pack_int(&out, "x", head.cursor_x);
		pack_int(&out, "y", head.cursor_y);
		pack_end(&out);
		pack_int(&out, "offset", (int64_t)copy->offset);
		snprintf(hash, sizeof hash, "%016" PRIx64, screen_hash(image));
		pack_str(&out, "hash", hash);
	}
	call_reply(r->call, &out);
}

static void on_loaded(void *context, struct archive *archive, const struct error *err)
{
	AUTO(freep) struct reading *r = context;

	if (archive)
		reply_screen(r, &archive->screen);
	else
		call_error(r->call, err);
}

/* If kaval did not answer, the last published screen is still the best there is. */
static void read_now(void *context, struct kaval_answer *answer UNUSED)
{
	struct reading *r = context;
	const struct member *m = fleet_find(r->id);
	size_t lines = !r->options.history ? 0
	               : r->options.tail   ? r->options.tail
	                                   : STORE_HISTORY_LINES;
	AUTO(store_copy_free) struct store_copy copy = { 0 };
	struct error err;
	int rc;

	if (m && !m->store && m->record.life.state != LIFE_ACTIVE) {
		ended_load(m, on_loaded, r);
		return;
	}
	if (!m) {
		call_fail(r->call, "unknown-terminal", "terminal %.8s has been removed", r->id);
	} else if (!m->store) {
		kaval_explain_absence(&err);
		call_error(r->call, &err);
	} else if ((rc = store_read(m->store, lines, &copy)) < 0) {
		fail_damaged(r->call, rc);
	} else {
		reply_screen(r, &copy);
	}
	free(r);
}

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

void verb_read_screen(struct call *call)
{
	const struct member *m = call_member(call);
	if (!m)
		return;
	struct reading *r = xcalloc(1, sizeof *r);

	*r = (struct reading){ .call = call,
		               .options = options_of(call),
		               .began_in_a_window = m->record.launch == LAUNCH_RUN };
	id_copy(r->id, m->record.id);
	if (m->record.life.state == LIFE_ACTIVE && m->store && store_is_behind(m->store))
		kaval_call_on(VERB_PTY_SYNC, r->id, SYNC_MS, read_now, r);
	else
		read_now(r, NULL);
}

/* screen_output: a piece of a terminal's raw output, by offset. At the end of the output it can
 * wait for more.
 *
 * A connection holds on to the store that it last read. If that terminal is then removed, its
 * reader still gets the last output, and learns exactly what went with the log. */
#include "padi/verbs/screen_output.h"

#include "padi/log/output.h"
#include "padi/terminal/output_tail.h"
#include "padi/verbs/handlers.h"
#include "padi/verbs/screen_source.h"

enum { PIECE_BYTES = MIB };

struct output_request {
	struct call *call;
	uint64_t since;
	struct terminal_listener listener;
	/* These are set when the waiting is over. */
	struct log_source source;
	bool is_active;
	struct output_piece piece;
};

struct held_store {
	TAILQ_ENTRY(held_store) entry;
	const struct client *client;
	struct log_source source;
};

static TAILQ_HEAD(, held_store) held_stores = TAILQ_HEAD_INITIALIZER(held_stores);

static struct held_store *held_by(const struct client *client)
{
	struct held_store *held;

	TAILQ_FOREACH(held, &held_stores, entry)
		if (held->client == client)
			break;
	return held;
}

void screen_output_release(struct client *client)
{
	struct held_store *held = held_by(client);

	if (!held)
		return;
	TAILQ_REMOVE(&held_stores, held, entry);
	log_source_free(&held->source);
	free(held);
}

static void hold_store(struct client *client, const struct terminal *t)
{
	if (!client || !terminal_store(t))
		return;
	struct held_store *held = xcalloc(1, sizeof *held);

	*held = (struct held_store){ .client = client, .source = terminal_source(t) };
	screen_output_release(client);
	TAILQ_INSERT_TAIL(&held_stores, held, entry);
}

/* NULL unless the call names, by its whole id, a removed terminal whose store is held. */
static const struct log_source *held_source(const struct call *call)
{
	const struct held_store *held = held_by(call->client);
	const char *id = held ? log_id(held->source.log) : NULL;

	return id && value_is(call->args, "id", id) && !terminal_find(id) ? &held->source : NULL;
}

static void pack_times(const struct output_piece *piece, struct pack *out)
{
	const struct store_time_mark *marks = (const void *)piece->marks.ptr;

	pack_list(out, "times");
	for (size_t i = 0; i < piece->marks.len / sizeof *marks; i++) {
		pack_map(out, NULL);
		pack_int(out, "offset", (int64_t)marks[i].offset);
		pack_int(out, "at", marks[i].epoch_ms);
		pack_int(out, "cols", marks[i].cols);
		pack_int(out, "rows", marks[i].rows);
		pack_end(out);
	}
	pack_end(out);
}

static void finish(void *context, const struct error *err)
{
	AUTO(freep) struct output_request *r = context;
	AUTO(pack_free) struct pack out = { 0 };

	pack_str(&out, "id", r->listener.id);
	pack_int(&out, "offset", (int64_t)r->piece.offset);
	pack_bin(&out, "data", buf_bytes(&r->piece.data));
	pack_int(&out, "end", (int64_t)r->piece.end);
	pack_bool(&out, "active", r->is_active);
	pack_int(&out, "cols", r->source.cols);
	pack_int(&out, "rows", r->source.rows);
	if (value_bool(r->call->args, "times"))
		pack_times(&r->piece, &out);
	screen_pack_loss(r->piece.offset > r->since, &out);
	call_finish(r->call, err, &out);
	output_piece_free(&r->piece);
	log_source_free(&r->source);
}

static int check_read(const struct output_request *r, int rc, struct error *err)
{
	if (rc < 0)
		return log_source_explain(&r->source, rc, err);
	if (r->since > r->piece.end)
		return FAIL(err, ERR_BAD_ARGUMENT,
		            "that offset is past the end of the output so far");
	return 0;
}

static int load_and_read(void *context, struct error *err)
{
	struct output_request *r = context;

	if (log_source_load(&r->source, err) < 0)
		return -1;
	return check_read(r, output_read(&r->source, r->since, PIECE_BYTES, &r->piece), err);
}

static void read_now(struct output_request *r)
{
	const struct terminal *t = terminal_find(r->listener.id);
	const struct log_source *held = held_source(r->call);
	struct error err;

	terminal_unlisten(&r->listener);
	r->call->abandoned = NULL;
	if (!t && !held) {
		error_set(&err, ERR_GONE, "terminal %.8s has been removed", r->listener.id);
		finish(r, &err);
		return;
	}
	if (terminal_is_active(t) && !terminal_store(t)) {
		terminal_explain_missing_store(t, &err);
		finish(r, &err);
		return;
	}
	if (t)
		hold_store(r->call->client, t);
	r->source = t ? terminal_source(t) : log_source_dup(held);
	r->is_active = terminal_is_active(t);
	int rc = output_read(&r->source, r->since, PIECE_BYTES, &r->piece);

	if (rc == SOURCE_NOT_LOADED)
		log_source_run(load_and_read, finish, r);
	else
		finish(r, check_read(r, rc, &err) < 0 ? &err : NULL);
}

static void on_changed(void *context)
{
	struct output_request *r = context;
	struct terminal *t = terminal_find(r->listener.id);

	if (value_bool(r->call->args, "wait") && terminal_is_active(t) && terminal_store(t) &&
	    terminal_store(t)->ring.head == r->since)
		tail_await(t, r->since);
	else
		read_now(r);
}

static void on_abandoned(struct call *call)
{
	read_now(call->data);
}

void verb_screen_output(struct call *call)
{
	const struct log_source *held = held_source(call);
	const struct terminal *t = held ? NULL : call_terminal(call);
	if (!held && !t)
		return;
	struct output_request *r = xcalloc(1, sizeof *r);

	*r = (struct output_request){ call, .since = (uint64_t)value_int(call->args, "since", 0) };
	call->data = r;
	call->abandoned = on_abandoned;
	terminal_listen(&r->listener, t ? terminal_id(t) : log_id(held->log), on_changed, r);
	on_changed(r);
}

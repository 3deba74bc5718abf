#include "padi/terminal/output_cursor.h"

#include "padi/log/output.h"
#include "padi/terminal/logging.h"

enum { FETCH_BYTES = MIB };

/* It lives while a cursor uses it, or its job runs. */
struct fetch {
	TAILQ_ENTRY(fetch) entry;
	char id[ID_SIZE];
	size_t users;
	uint64_t from;
	bool is_done;
	/* These belong to the job until it is done. */
	struct log_source source;
	struct output_piece piece;
	struct error failure;
};

struct output_cursor {
	TAILQ_ENTRY(output_cursor) entry;
	struct output_hold hold; /* has the id and the offset */
	struct log_source source;
	bool awaits_store; /* its terminal was active, but kaval had not passed the store yet */
	uint64_t end;      /* without a store, of the output by the first fetch; else UINT64_MAX */
	struct fetch *fetch;
	struct buf copied; /* from the store */
	struct timer fetched;
};

static TAILQ_HEAD(, output_cursor) cursors = TAILQ_HEAD_INITIALIZER(cursors);
static TAILQ_HEAD(, fetch) fetches = TAILQ_HEAD_INITIALIZER(fetches);

struct output_cursor *output_cursor_new(const struct terminal *t, uint64_t offset, loop_fn *fetched,
                                        void *context)
{
	struct output_cursor *c = xcalloc(1, sizeof *c);

	id_copy(c->hold.id, terminal_id(t));
	c->hold.offset = offset;
	c->end = UINT64_MAX;
	c->source = terminal_source(t);
	c->awaits_store = terminal_is_active(t) && !terminal_store(t);
	timer_init(&c->fetched, fetched, context);
	TAILQ_INSERT_TAIL(&cursors, c, entry);
	logging_add_hold(&c->hold);
	return c;
}

static void drop_fetch(struct fetch *f)
{
	if (!f || --f->users)
		return;
	TAILQ_REMOVE(&fetches, f, entry);
	output_piece_free(&f->piece);
	free(f);
}

void output_cursor_free(struct output_cursor *c)
{
	if (!c)
		return;
	TAILQ_REMOVE(&cursors, c, entry);
	logging_remove_hold(&c->hold);
	drop_fetch(c->fetch);
	log_source_free(&c->source);
	buf_free(&c->copied);
	timer_free(&c->fetched);
	free(c);
}

uint64_t output_cursor_offset(const struct output_cursor *c)
{
	return c->hold.offset;
}

bool output_cursor_has_more(const struct output_cursor *c)
{
	return c->source.store && c->source.store->store->ring.head > c->hold.offset;
}

static int run_fetch(void *context, struct error *err)
{
	struct fetch *f = context;

	if (log_source_load(&f->source, err) < 0)
		return -1;
	int rc = output_read(&f->source, f->from, FETCH_BYTES, &f->piece);

	return rc < 0 ? log_source_explain(&f->source, rc, err) : 0;
}

static void on_fetched(void *context, const struct error *err)
{
	struct fetch *f = context;
	struct output_cursor *c;

	f->is_done = true;
	if (err)
		f->failure = *err;
	log_source_free(&f->source);
	TAILQ_FOREACH(c, &cursors, entry)
		if (c->fetch == f)
			timer_start(&c->fetched, 0);
	drop_fetch(f);
}

/* Whether a fetch has, or is likely to get, the output at that offset or the gap there. */
static bool covers(const struct fetch *f, uint64_t offset)
{
	uint64_t end = f->is_done ? f->piece.offset + f->piece.data.len : f->from + FETCH_BYTES;

	return f->from <= offset && offset < end;
}

static struct fetch *start_fetch(const struct output_cursor *c)
{
	struct fetch *f;

	TAILQ_FOREACH(f, &fetches, entry) {
		if (streq(f->id, c->hold.id) && covers(f, c->hold.offset)) {
			f->users++;
			return f;
		}
	}
	f = xcalloc(1, sizeof *f);
	*f = (struct fetch){ .users = 2,
		             .from = c->hold.offset,
		             .source = log_source_dup(&c->source) };
	id_copy(f->id, c->hold.id);
	TAILQ_INSERT_TAIL(&fetches, f, entry);
	log_source_run(run_fetch, on_fetched, f);
	return f;
}

/* data starts at that offset, which is past the cursor's if there is a gap. */
static struct cursor_read take(struct output_cursor *c, uint64_t offset, struct bytes data,
                               uint64_t until)
{
	struct cursor_read r = { CURSOR_READ, MIN(offset, until), data, offset > c->hold.offset,
		                 NULL };

	r.data.len = MIN(data.len, until - r.offset);
	c->hold.offset = r.offset + r.data.len;
	return r;
}

static struct cursor_read take_fetched(struct output_cursor *c, uint64_t until, size_t max)
{
	const struct output_piece *piece = &c->fetch->piece;
	uint64_t offset = MAX(c->hold.offset, piece->offset);
	struct bytes data = bytes_skip(buf_bytes(&piece->data), offset - piece->offset);

	data.len = MIN(data.len, max);
	return take(c, offset, data, until);
}

/* Returns false if it is still to come. */
static bool find_store(struct output_cursor *c)
{
	const struct terminal *t = c->awaits_store ? terminal_find(c->hold.id) : NULL;

	if (terminal_is_active(t) && !terminal_store(t))
		return false;
	if (t) {
		log_source_free(&c->source);
		c->source = terminal_source(t);
	}
	c->awaits_store = false;
	return true;
}

struct cursor_read output_cursor_read(struct output_cursor *c, uint64_t until, size_t max)
{
	uint64_t offset = c->hold.offset;
	const struct fetch *f = c->fetch;

	if (offset >= until || !find_store(c))
		return (struct cursor_read){ .state = CURSOR_AT_END };
	const struct store *store = c->source.store ? c->source.store->store : NULL;

	if (f && !f->is_done)
		return (struct cursor_read){ .state = CURSOR_FETCHING };
	if (f && f->failure.kind)
		return (struct cursor_read){ CURSOR_FAILED, .failure = &f->failure };
	if (f && !store)
		c->end = MIN(c->end, f->piece.end);
	if (offset >= (store ? store->ring.head : c->end))
		return (struct cursor_read){ .state = CURSOR_AT_END };
	until = MIN(until, c->end);
	if (f && covers(f, offset))
		return take_fetched(c, until, max);
	drop_fetch(c->fetch);
	c->fetch = NULL;
	c->copied.len = 0;
	if (store && store_read_output_at(store, offset, max, &c->copied))
		return take(c, offset, buf_bytes(&c->copied), until);
	c->fetch = start_fetch(c);
	return c->fetch->is_done ? take_fetched(c, until, max)
	                         : (struct cursor_read){ .state = CURSOR_FETCHING };
}

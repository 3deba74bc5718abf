#include "padi/terminal/output_tail.h"

#include "padi/connections/kaval.h"
#include "padi/log/history.h"
#include "padi/terminal/private.h"
#include "proto/screen/render.h"

static int tail_render(const struct store_copy *copy, size_t lines, struct buf *out)
{
	struct render_options options = { .history = true, .viewport = true, .tail = lines };
	size_t rendered = 0;
	int rc = screen_render(buf_bytes(&copy->image), buf_bytes(&copy->history), options, out,
	                       &rendered);

	out->len -= rc == 0 && rendered;
	return rc;
}

int tail_read(const struct store *store, size_t lines, struct buf *out)
{
	AUTO(store_copy_free) struct store_copy copy = { 0 };
	int rc = store_read(store, lines, &copy);

	return rc < 0 ? rc : tail_render(&copy, lines, out);
}

struct tail_load {
	struct log_source source;
	size_t lines;
	struct buf text;
	tail_loaded *done;
	void *context;
};

static int load(void *context, struct error *err)
{
	struct tail_load *l = context;
	AUTO(history_free) struct history h = { .source = &l->source };

	if (log_source_load_screen(&l->source, err) < 0)
		return -1;
	int rc = history_read_before(&h, UINT64_MAX, MIN(l->lines, STORE_HISTORY_LINES),
	                             HISTORY_BYTES_MAX, CROSS_GAPS);

	if (rc == 0)
		rc = tail_render(&h.copy, l->lines, &l->text);
	return rc < 0 ? log_source_explain(&l->source, rc, err) : 0;
}

static void on_loaded(void *context, const struct error *err)
{
	AUTO(freep) struct tail_load *l = context;

	l->done(l->context, err ? NULL : &l->text);
	buf_free(&l->text);
	log_source_free(&l->source);
}

void tail_load(const struct terminal *t, size_t lines, tail_loaded *done, void *context)
{
	struct tail_load *l = xcalloc(1, sizeof *l);

	*l = (struct tail_load){ terminal_source(t), lines, .done = done, .context = context };
	log_source_run(load, on_loaded, l);
}

/* Whether a pty_await is pending. There is one for each terminal, shared by all who wait. */
static const struct terminal_key IS_AWAITING = { .size = sizeof(bool) };

static void on_output(void *context, struct kaval_answer *reply)
{
	AUTO(freep) char *id = context;
	struct terminal *t = terminal_find(id);

	if (t)
		*(bool *)terminal_data(t, &IS_AWAITING) = false;
	if (!reply->err)
		terminal_changed(id);
}

void tail_await(struct terminal *t, uint64_t offset)
{
	bool *is_awaiting = terminal_data(t, &IS_AWAITING);
	struct pack args = { 0 };

	if (*is_awaiting)
		return;
	*is_awaiting = true;
	pack_str(&args, "id", t->record.id);
	pack_int(&args, "offset", (int64_t)offset);
	kaval_call(VERB_PTY_AWAIT, &args, 0, on_output, xstrdup(t->record.id));
}

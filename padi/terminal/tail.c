#include "padi/terminal/tail.h"

#include "padi/link/kaval.h"
#include "proto/screen/render.h"

int tail_render(const struct store_copy *copy, size_t lines, struct buf *out)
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

bool tail_cut(struct buf *text, size_t max)
{
	if (text->len <= max)
		return false;
	size_t from = text->len - max;

	for (int i = 0; i < 3 && from < text->len && (text->ptr[from] & 0xc0) == 0x80; i++)
		from++;
	buf_drop(text, from);
	return true;
}

static void on_output(void *context, struct kaval_answer *reply)
{
	AUTO(freep) char *id = context;
	struct terminal *t = terminal_find(id);

	if (t)
		t->awaiting_output = false;
	if (!reply->err)
		terminal_changed(id);
}

/* One request a terminal, shared by all who wait. */
void tail_await(struct terminal *t, uint64_t offset)
{
	struct pack args = { 0 };

	if (t->awaiting_output)
		return;
	t->awaiting_output = true;
	pack_str(&args, "id", t->record.id);
	pack_int(&args, "offset", (int64_t)offset);
	kaval_call(VERB_PTY_AWAIT, &args, 0, on_output, xstrdup(t->record.id));
}

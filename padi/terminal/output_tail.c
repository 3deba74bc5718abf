#include "padi/terminal/output_tail.h"

#include "padi/connections/kaval.h"
#include "padi/terminal/private.h"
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

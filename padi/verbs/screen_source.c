#include "padi/verbs/screen_source.h"
#include "padi/verbs/handlers.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "padi/connections/kaval.h"
#include "padi/terminal/ended.h"

struct locate_request {
	char id[ID_SIZE];
	screen_located *done;
	void *context;
};

struct screen_request {
	struct call *call;
	size_t history_lines;
	screen_describer *describe;
};

int screen_explain(int rc, struct error *err)
{
	if (rc == -EAGAIN)
		return FAIL(err, ERR_BUSY,
		            "the screen changes faster than it can be read; try again");
	if (rc == -EPROTO)
		return FAIL(err, ERR_DAMAGED,
		            "the screen was written by another build; run `kolu upgrade`");
	return FAIL(err, ERR_DAMAGED, "the screen store is damaged");
}

bool screen_hides_blank_top(enum launch_kind launch, const struct store_copy *copy)
{
	return launch == LAUNCH_RUN && !copy->first_line;
}

void screen_pack_offset_and_hash(const struct screen_read *r, struct pack *out)
{
	char hash[17];

	snprintf(hash, sizeof hash, "%016" PRIx64, screen_hash(buf_bytes(&r->copy.image)));
	pack_int(out, "offset", (int64_t)r->copy.offset);
	pack_str(out, "hash", hash);
}

static void finish(struct locate_request *l, struct screen_source source, const struct error *err)
{
	struct error removed;

	if (!source.terminal) {
		error_set(&removed, ERR_UNKNOWN_TERMINAL, "terminal %.8s has been removed", l->id);
		err = &removed;
	}
	l->done(l->context, err ? NULL : &source, err);
	free(l);
}

static void on_loaded(void *context, struct screen_file *saved, const struct error *err)
{
	struct locate_request *l = context;

	finish(l,
	       (struct screen_source){ terminal_find(l->id),
	                               .saved = saved ? &saved->screen : NULL },
	       err);
}

/* If kaval did not answer, the last published screen is still the best there is. */
static void locate_now(void *context, struct kaval_answer *answer UNUSED)
{
	struct locate_request *l = context;
	const struct terminal *t = terminal_find(l->id);
	struct error absent;

	if (!t || terminal_store(t)) {
		finish(l, (struct screen_source){ t, .store = terminal_store(t) }, NULL);
	} else if (!terminal_is_active(t)) {
		ended_load_screen(t, on_loaded, l);
	} else {
		terminal_explain_missing_store(t, &absent);
		finish(l, (struct screen_source){ .terminal = t }, &absent);
	}
}

void screen_locate(const struct terminal *t, screen_located *done, void *context)
{
	struct locate_request *l = xcalloc(1, sizeof *l);

	*l = (struct locate_request){ .done = done, .context = context };
	id_copy(l->id, terminal_id(t));
	if (terminal_is_active(t) && terminal_store(t) && store_is_behind(terminal_store(t)))
		kaval_sync(l->id, locate_now, l);
	else
		locate_now(l, NULL);
}

static int read_and_describe(const struct screen_request *a, struct screen_source *source,
                             struct pack *out)
{
	struct screen_read r = { .call = a->call, .terminal = source->terminal };
	int rc = 0;

	if (source->store) {
		rc = store_read(source->store, a->history_lines, &r.copy);
	} else {
		r.copy = *source->saved;
		*source->saved = (struct store_copy){ 0 };
	}
	if (rc == 0)
		rc = screen_head_read(buf_bytes(&r.copy.image), &r.head);
	r.hides_blank_top = screen_hides_blank_top(terminal_record(r.terminal)->launch, &r.copy);
	pack_str(out, "id", terminal_id(r.terminal));
	if (rc == 0)
		rc = a->describe(&r, out);
	store_copy_free(&r.copy);
	return rc;
}

static void on_located(void *context, struct screen_source *source, const struct error *err)
{
	AUTO(freep) struct screen_request *a = context;
	AUTO(pack_free) struct pack out = { 0 };
	struct error unread;
	int rc;

	if (!source) {
		call_error(a->call, err);
	} else if ((rc = read_and_describe(a, source, &out)) < 0) {
		screen_explain(rc, &unread);
		call_error(a->call, &unread);
	} else {
		call_reply(a->call, &out);
	}
}

void screen_answer(struct call *call, size_t history_lines, screen_describer *describe)
{
	const struct terminal *t = call_terminal(call);
	if (!t)
		return;
	struct screen_request *a = xcalloc(1, sizeof *a);

	*a = (struct screen_request){ call, history_lines, describe };
	screen_locate(t, on_located, a);
}

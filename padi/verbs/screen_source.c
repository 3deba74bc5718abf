#include "padi/verbs/screen_source.h"

#include <inttypes.h>
#include <stdio.h>

#include "padi/connections/kaval.h"

struct locate_request {
	char id[ID_SIZE];
	screen_located *done;
	void *context;
};

struct screen_request {
	struct call *call;
	screen_describer *describe;
	struct log_source source;
	struct screen_read read;
	struct pack out;
};

bool screen_hides_blank_top(enum launch_kind launch, const struct store_copy *copy)
{
	return launch == LAUNCH_RUN && !copy->first_line;
}

int screen_read_before(struct screen_read *r, uint64_t before, uint64_t count, enum gap_rule rule)
{
	int rc = history_read_before(&r->history, before, count, HISTORY_BYTES_MAX, rule);

	return rc < 0 ? rc : screen_head_read(buf_bytes(&r->history.copy.image), &r->head);
}

void screen_pack_offset_and_hash(const struct screen_read *r, struct pack *out)
{
	const struct store_copy *copy = &r->history.copy;
	char hash[17];

	snprintf(hash, sizeof hash, "%016" PRIx64, screen_hash(buf_bytes(&copy->image)));
	pack_int(out, "offset", (int64_t)copy->offset);
	pack_str(out, "hash", hash);
}

void screen_pack_loss(bool lost, struct pack *out)
{
	if (lost)
		pack_bool(out, "outputLost", true);
}

/* If kaval did not answer, the last published screen is still the best there is. */
static void locate_now(void *context, struct kaval_answer *answer UNUSED)
{
	AUTO(freep) struct locate_request *l = context;
	const struct terminal *t = terminal_find(l->id);
	struct error absent = { .kind = ERR_NONE };

	if (!t)
		error_set(&absent, ERR_UNKNOWN_TERMINAL, "terminal %.8s has been removed", l->id);
	else if (terminal_is_active(t) && !terminal_store(t))
		terminal_explain_missing_store(t, &absent);
	l->done(l->context, absent.kind ? NULL : t, absent.kind ? &absent : NULL);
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

static void finish(void *context, const struct error *err)
{
	AUTO(freep) struct screen_request *a = context;

	call_finish(a->call, err, &a->out);
	pack_free(&a->out);
	history_free(&a->read.history);
	log_source_free(&a->source);
}

static int run_describer(struct screen_request *a)
{
	pack_free(&a->out);
	pack_str(&a->out, "id", log_id(a->source.log));
	return a->describe(&a->read, &a->out);
}

static int load_and_describe(void *context, struct error *err)
{
	struct screen_request *a = context;

	if (log_source_load_screen(&a->source, err) < 0)
		return -1;
	int rc = run_describer(a);

	return rc < 0 ? log_source_explain(&a->source, rc, err) : 0;
}

static void on_located(void *context, const struct terminal *t, const struct error *err)
{
	struct screen_request *a = context;
	struct error unread;

	if (!t) {
		finish(a, err);
		return;
	}
	a->source = terminal_source(t);
	a->read = (struct screen_read){ .args = a->call->args,
		                        .pid = record_pid(terminal_record(t)),
		                        .is_active = terminal_is_active(t),
		                        .launch = terminal_record(t)->launch,
		                        .history.source = &a->source };
	int rc = run_describer(a);

	if (rc == SOURCE_NOT_LOADED)
		log_source_run(load_and_describe, finish, a);
	else
		finish(a, rc < 0 && log_source_explain(&a->source, rc, &unread) ? &unread : NULL);
}

void screen_answer(struct call *call, screen_describer *describe)
{
	const struct terminal *t = call_terminal(call);
	if (!t)
		return;
	struct screen_request *a = xcalloc(1, sizeof *a);

	*a = (struct screen_request){ .call = call, .describe = describe };
	screen_locate(t, on_located, a);
}

#include "padi/brain/brain_state.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "padi/base/settings.h"
#include "padi/base/text.h"
#include "padi/terminal/observe.h"
#include "proto/lib/clock.h"

enum { READINGS_KEPT = 50 };

static TAILQ_HEAD(, brain) brains = TAILQ_HEAD_INITIALIZER(brains);

static long_poll_answer reply;

/* Readings hold whole screens, and nobody can ask for those of a removed terminal. */
static void free_removed_readings(void)
{
	struct brain_reading *r, *next;
	struct brain *b;

	TAILQ_FOREACH(b, &brains, entry) {
		if (b->watch.is_on || (TAILQ_EMPTY(&b->readings) && !b->advice.sample.screen) ||
		    terminal_find(b->id))
			continue;
		TAILQ_FOREACH_SAFE(r, &b->readings, entry, next)
			brain_reading_free(r);
		TAILQ_INIT(&b->readings);
		screen_sample_free(&b->advice.sample);
	}
}

struct brain *brain_get(const char *id)
{
	struct brain *b;

	TAILQ_FOREACH(b, &brains, entry)
		if (streq(b->id, id))
			return b;
	free_removed_readings();
	b = xcalloc(1, sizeof *b);
	id_copy(b->id, id);
	TAILQ_INIT(&b->readings);
	long_poll_init(&b->waiters, reply, b);
	TAILQ_INSERT_TAIL(&brains, b, entry);
	brain_changed(b);
	return b;
}

struct brain_reading *brain_find_reading(const struct brain *b, int64_t number)
{
	struct brain_reading *r;

	TAILQ_FOREACH(r, &b->readings, entry)
		if (r->number == number)
			break;
	return r;
}

void brain_reading_free(struct brain_reading *r)
{
	screen_sample_free(&r->sample);
	free(r);
}

void brain_add_reading(struct brain *b, struct brain_reading *r)
{
	struct brain_reading *oldest = TAILQ_FIRST(&b->readings);

	TAILQ_INSERT_TAIL(&b->readings, r, entry);
	if (oldest && r->number - oldest->number >= READINGS_KEPT) {
		TAILQ_REMOVE(&b->readings, oldest, entry);
		brain_reading_free(oldest);
	}
	brain_changed(b);
}

const struct store *brain_store(const struct brain *b)
{
	const struct terminal *t = terminal_find(b->id);

	return terminal_is_active(t) ? terminal_store(t) : NULL;
}

void brain_audit(struct brain *b, struct audit_entry entry, job_done *done, void *context,
                 const char *format, ...)
{
	AUTO(freep) char *text = NULL;
	va_list args;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		abort();
	va_end(args);
	entry.id = b->id;
	entry.text = text;
	entry.stored = &b->stored;
	brain_db_write(&entry, done, context);
	b->last_audit_kind = entry.kind;
	b->last_audit_ms = clock_now_ms();
	brain_changed(b);
}

void brain_set_problem(struct brain *b, const char *problem)
{
	text_set(&b->problem, problem);
	brain_changed(b);
}

/* What a terminal's Record says of its brain. */
struct brain_flags {
	bool is_watching, is_armed, needs_human;
};

static void describe_flags(const void *state, struct pack *out)
{
	const struct brain_flags *flags = state;

	if (!flags->is_watching)
		return;
	pack_map(out, "brain");
	pack_bool(out, "armed", flags->is_armed);
	pack_bool(out, "needsHuman", flags->needs_human);
	pack_end(out);
}

static const struct terminal_key FLAGS = { sizeof(struct brain_flags), .describe = describe_flags };

static void show_in_record(const struct brain *b)
{
	const struct brain_reading *r = TAILQ_LAST(&b->readings, brain_readings);
	struct brain_flags now = { b->stored.goal, b->gate.is_armed,
		                   r && r->generation == b->generation && r->decision.needs_human };
	struct terminal *t = terminal_find(b->id);

	if (t && memcmp(terminal_data(t, &FLAGS), &now, sizeof now) != 0) {
		*(struct brain_flags *)terminal_data(t, &FLAGS) = now;
		terminal_observe_soon(t);
	}
}

/* The cursor is derived from the time, so that no value is reused, even by the next padi. */
void brain_changed(struct brain *b)
{
	show_in_record(b);
	b->cursor = MAX(b->cursor + 1, clock_epoch_ms() * 1000);
	long_poll_wake(&b->waiters, "after", b->cursor);
}

static void describe_answer(const struct model_answer *a, struct pack *out)
{
	if (!a->is_valid) {
		pack_str(out, "error", *a->why ? a->why : "it was not asked");
		return;
	}
	pack_str(out, "action", action_names[a->action]);
	pack_str(out, "keys", *a->keys ? a->keys : NULL);
	pack_str(out, "risk", risk_names[a->risk]);
	pack_str(out, "why", a->why);
}

static const char *state_name(const struct brain *b, const struct brain_reading *r)
{
	static const char *const NAMES[] = { "offered", "sending", "sent", "unconfirmed" };

	if (r->decision.is_refused)
		return "refused";
	return r->state == READING_OFFERED && r->generation != b->generation ? "stale"
	                                                                     : NAMES[r->state];
}

static void describe_reading(const struct brain *b, const struct brain_reading *r, struct pack *out)
{
	AUTO(freep) char *hash = xasprintf("%016" PRIx64, r->sample.hash);

	pack_map(out, NULL);
	pack_int(out, "number", r->number);
	describe_answer(&r->decision.advice, out);
	pack_bool(out, "needsHuman", r->decision.needs_human);
	pack_bool(out, "dissent", r->decision.dissent);
	pack_bool(out, "quorum", r->decision.quorum);
	pack_list(out, "lenses");
	for (enum role role = 0; role < ROLES; role++) {
		if (role == LENSES)
			pack_end(out);
		pack_map(out, role == ROLE_ARBITER ? "arbiter" : NULL);
		pack_str(out, "role", role_names[role]);
		describe_answer(&r->decision.answers[role], out);
		pack_end(out);
	}
	pack_str(out, "screenHash", hash);
	pack_str(out, "state", state_name(b, r));
	pack_int(out, "at", r->at);
	pack_int(out, "tokens", r->tokens);
	pack_end(out);
}

static void reply(void *context, struct call *call)
{
	const struct brain *b = context;
	AUTO(pack_free) struct pack out = { 0 };
	const struct brain_reading *r;

	pack_str(&out, "id", b->id);
	pack_str(&out, "goal", b->stored.goal);
	pack_bool(&out, "armed", b->gate.is_armed);
	pack_bool(&out, "thinking", b->advice.slot.state == JOB_SLOT_HELD);
	pack_str(&out, "problem", b->problem);
	if (b->lacks_landlock)
		pack_str(&out, "warning",
		         "this kernel has no Landlock, so the committee could read your files, ssh "
		         "keys among them. It still cannot type, write a file or start a program");
	pack_int(&out, "tokens", b->stored.tokens);
	pack_int(&out, "tokensToday", brain_db_tokens_today());
	pack_int(&out, "dailyTokens", settings_get(CONFIG_COMMITTEE_DAILY_TOKENS)->number);
	pack_int(&out, "sendsPerMinute", settings_get(CONFIG_BRAIN_SENDS_PER_MINUTE)->number);
	pack_int(&out, "cursor", b->cursor);
	pack_list(&out, "readings");
	TAILQ_FOREACH(r, &b->readings, entry)
		describe_reading(b, r, &out);
	call_reply(call, &out);
}

void brain_reply(struct brain *b, struct call *call)
{
	if (call->client && value_int(call->args, "after", 0) == b->cursor)
		long_poll_add(&b->waiters, call);
	else
		reply(b, call);
}

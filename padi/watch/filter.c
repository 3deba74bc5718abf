#include "padi/watch/filter.h"

#include "padi/terminal/terminal.h"
#include "proto/verbs/agent_phase.h"
#include "proto/verbs/watch_terminal_ids.h"

void scope_free(struct scope *s)
{
	strv_free(&s->only);
	strv_free(&s->ignored);
}

void filter_free(struct filter *f)
{
	scope_free(&f->scope);
}

bool scope_has(const struct scope *s, const char *id)
{
	return (!s->only.count || strv_has_sorted(&s->only, id)) &&
	       !strv_has_sorted(&s->ignored, id);
}

/* `known` is as for scope_resolve. The set is left unsorted. */
static int add_terminal(struct strv *set, struct bytes reference, const struct strv *known,
                        struct error *err)
{
	char id[ID_SIZE];

	if (!watch_id_parse(reference, id) || (known && !strv_has_sorted(known, id))) {
		const struct terminal *t = terminal_resolve(reference, err);

		if (!t)
			return -1;
		id_copy(id, terminal_id(t));
	}
	strv_add_once(set, id);
	return 0;
}

/* A terminal that has gone needs no ignoring, so one that is not found is no error. */
static int ignore_listed(value *ids, struct scope *out, struct strv *warnings, struct error *err)
{
	for (size_t i = 0; i < value_count(ids); i++) {
		struct bytes reference = value_bytes(value_at(ids, i), NULL);

		if (add_terminal(&out->ignored, reference, NULL, err) == 0)
			continue;
		if (!reference.len || err->kind != ERR_UNKNOWN_TERMINAL)
			return -1;
		strv_take(warnings, xasprintf("no terminal matches '%.*s', so it ignores nothing",
		                              (int)MIN(reference.len, 200), reference.ptr));
	}
	return 0;
}

static int ignore_self(value *args, struct scope *out, struct error *err)
{
	char id[ID_SIZE];

	if (watch_id_self(value_bytes(args, "self"), id, err) < 0)
		return -1;
	if (!terminal_find(id))
		return FAIL(err, ERR_IGNORE_SELF_NOT_IN_FLEET,
		            "$KAVAL_TERMINAL_ID names %.8s, which is not a terminal of this padi; "
		            "watch the padi that holds it, or do not ask to ignore it",
		            id);
	return add_terminal(&out->ignored, bytes_of(id), NULL, err);
}

int scope_resolve(value *args, const struct strv *known, struct scope *out, struct strv *warnings,
                  struct error *err)
{
	value *ids = value_get(args, "ids");

	if (ids && !value_count(ids))
		return FAIL(err, ERR_EMPTY_IDS,
		            "an empty list of ids would match nothing; leave it out to watch all");
	for (size_t i = 0; i < value_count(ids); i++)
		if (add_terminal(&out->only, value_bytes(value_at(ids, i), NULL), known, err) < 0)
			return -1;
	if (ignore_listed(value_get(args, "ignoreIds"), out, warnings, err) < 0 ||
	    (value_bool(args, "ignoreSelf") && ignore_self(args, out, err) < 0))
		return -1;
	strv_sort(&out->only);
	strv_sort(&out->ignored);
	for (size_t i = 0; i < out->only.count; i++)
		if (scope_has(out, out->only.items[i]))
			return 0;
	if (!out->only.count)
		return 0;
	return FAIL(err, ERR_MUTED_COVERS_INCLUDE,
	            "every terminal to watch is also ignored, so nothing could be reported; watch "
	            "another, or stop ignoring %.8s",
	            out->only.items[0]);
}

void scope_pack(const struct scope *s, struct pack *out)
{
	if (s->only.count)
		pack_strv(out, "ids", &s->only);
	pack_strv(out, "ignoreIds", &s->ignored);
}

int filter_parse_states(value *args, struct filter *f, struct error *err)
{
	value *states = value_get(args, "states");

	f->kind = FILTER_STATES;
	f->phases = states ? 0 : PHASE_AWAITING | PHASE_WAITING;
	f->held_ms = value_int(args, "heldForMs", 0);
	f->nag_ms = value_int(args, "nagMs", 0);
	for (size_t i = 0; i < value_count(states); i++)
		if (phase_parse(value_bytes(value_at(states, i), NULL), &f->phases, err) < 0)
			return -1;
	if (!f->phases)
		return FAIL(err, ERR_BAD_ARGUMENT,
		            "states is empty; name working, awaiting or waiting, or leave it out");
	return 0;
}

bool filter_equal(const struct filter *a, const struct filter *b)
{
	return a->kind == b->kind && a->phases == b->phases && a->held_ms == b->held_ms &&
	       a->nag_ms == b->nag_ms && strv_same(&a->scope.only, &b->scope.only) &&
	       strv_same(&a->scope.ignored, &b->scope.ignored);
}

/* terminals_changes: the Records that have changed since a cursor, for a window that mirrors the
 * listing. Unlike a watch it keeps no events and writes nothing, so a late reader gets only the
 * latest state, and a full disk does not stop it.
 *
 * Each change to a terminal gives its entry the next version. A cursor is the version reached. The
 * versions start at a random number, so another padi's cursor is not taken for one of ours. */
#include "padi/base/long_poll.h"
#include "padi/verbs/handlers.h"
#include "padi/watch/record_digest.h"
#include "proto/lib/clock.h"

enum { BATCH_MS = 20, REMOVED_MAX = 1024 };

struct listing_entry {
	TAILQ_ENTRY(listing_entry) by_version, unchecked;
	char id[ID_SIZE];
	const struct terminal *terminal; /* NULL once it has been removed */
	int64_t version, hash;           /* the hash is 0 while it is not listed */
	bool is_unchecked;
};

TAILQ_HEAD(listing_entries, listing_entry);
static struct listing_entries entries = TAILQ_HEAD_INITIALIZER(entries),
                              unchecked = TAILQ_HEAD_INITIALIZER(unchecked);
static int64_t version, oldest_cursor;
static size_t removed_count;
static struct long_poll waiting;
static loop_fn check_entries;
static struct timer batch_timer = { .fn = check_entries };

static void set_hash(struct listing_entry *e, int64_t hash)
{
	if (hash == e->hash)
		return;
	e->hash = hash;
	e->version = ++version;
	TAILQ_REMOVE(&entries, e, by_version);
	TAILQ_INSERT_TAIL(&entries, e, by_version);
}

static void forget_removed(void)
{
	struct listing_entry *e, *next;

	TAILQ_FOREACH_SAFE(e, &entries, by_version, next) {
		if (e->terminal)
			continue;
		TAILQ_REMOVE(&entries, e, by_version);
		free(e);
	}
	removed_count = 0;
	oldest_cursor = version;
}

static void on_removed(void *state)
{
	struct listing_entry *e = *(struct listing_entry **)state;

	if (e->is_unchecked)
		TAILQ_REMOVE(&unchecked, e, unchecked);
	e->terminal = NULL;
	set_hash(e, 0);
	if (++removed_count > REMOVED_MAX)
		forget_removed();
	long_poll_wake(&waiting, "after", version);
}

/* Hashing is put off until somebody waits. */
static void mark_unchecked(const struct terminal *t)
{
	static const struct terminal_key key = { sizeof(void *), .release = on_removed };
	struct listing_entry **e = terminal_data(t, &key);

	if (!*e) {
		*e = xcalloc(1, sizeof **e);
		(*e)->terminal = t;
		id_copy((*e)->id, terminal_id(t));
		TAILQ_INSERT_HEAD(&entries, *e, by_version);
	}
	if (!(*e)->is_unchecked)
		TAILQ_INSERT_TAIL(&unchecked, *e, unchecked);
	(*e)->is_unchecked = true;
	if (!long_poll_is_empty(&waiting))
		timer_ensure(&batch_timer, BATCH_MS);
}

static void on_terminal_changed(const char *id)
{
	const struct terminal *t = terminal_find(id);

	if (t)
		mark_unchecked(t);
}

/* An agent's title is a spinner. The end of a burst of output renews lastActivityAt. */
static int64_t hash_of(const struct terminal *t)
{
	struct record_digest digest = record_digest_of(t);

	if (terminal_agent(t))
		return digest.record_hash;
	return digest.record_hash + 2 * digest.title_hash + terminal_observed(t)->busy;
}

static void check_entries(void *context UNUSED)
{
	for (struct listing_entry *e; (e = TAILQ_FIRST(&unchecked));) {
		TAILQ_REMOVE(&unchecked, e, unchecked);
		e->is_unchecked = false;
		set_hash(e, terminal_is_listed(e->terminal) ? hash_of(e->terminal) : 0);
	}
	long_poll_wake(&waiting, "after", version);
}

static void answer(void *context UNUSED, struct call *call)
{
	AUTO(pack_free) struct pack out = { 0 };
	AUTO(strv_free) struct strv removed = { 0 };
	int64_t after = value_int(call->args, "after", 0);
	bool is_reset = after < oldest_cursor || after > version;
	const struct listing_entry *e;

	pack_int(&out, "cursor", version);
	pack_bool(&out, "reset", is_reset);
	pack_int(&out, "at", clock_epoch_ms());
	pack_list(&out, "terminals");
	TAILQ_FOREACH_REVERSE(e, &entries, listing_entries, by_version)
	{
		if (!is_reset && e->version <= after)
			break;
		if (e->hash) {
			pack_map(&out, NULL);
			terminal_describe(e->terminal, &out);
			pack_end(&out);
		} else if (!is_reset) {
			strv_add(&removed, e->id);
		}
	}
	pack_end(&out);
	pack_strv(&out, "removed", &removed);
	call_reply(call, &out);
}

static void start(void)
{
	const struct terminal *t;

	version = oldest_cursor = (id_new_token() >> 12) + 1;
	long_poll_init(&waiting, answer, NULL);
	terminals_follow(on_terminal_changed);
	TERMINAL_FOREACH(t)
		mark_unchecked(t);
}

void verb_list_changes(struct call *call)
{
	if (!version)
		start();
	check_entries(NULL);
	if (value_int(call->args, "after", 0) == version)
		long_poll_add(&waiting, call);
	else
		answer(NULL, call);
}

#include "padi/terminal/terminal.h"

#include <assert.h>
#include <errno.h>
#include <strings.h>
#include <unistd.h>

#include "padi/connections/kaval.h"
#include "padi/db/record_store.h"
#include "padi/terminal/join.h"
#include "padi/terminal/private.h"
#include "proto/lib/log.h"
#include "proto/store/reader.h"

struct module_state {
	struct module_state *next;
	const struct terminal_key *key;
	max_align_t data[];
};

struct table_row {
	struct terminal terminal; /* first, so that a pointer to one is a pointer to the other */
	TAILQ_ENTRY(table_row) entry;
	struct module_state *states;
	struct store_ref *store;
	int map_errno; /* why the store that kaval last passed could not be mapped */
};

static TAILQ_HEAD(, table_row) table = TAILQ_HEAD_INITIALIZER(table);
static TAILQ_HEAD(, terminal_listener) listeners = TAILQ_HEAD_INITIALIZER(listeners);
static void (*followers[8])(const char *id);
static size_t follower_count;

static struct table_row *row_of(const struct terminal *t)
{
	return (struct table_row *)t;
}

struct terminal *terminal_after(const struct terminal *t)
{
	return (struct terminal *)(t ? TAILQ_NEXT(row_of(t), entry) : TAILQ_FIRST(&table));
}

struct terminal *terminal_add(struct record *record)
{
	struct table_row *row = xcalloc(1, sizeof *row), *next;

	row->terminal.record = *record;
	*record = (struct record){ 0 };
	TAILQ_FOREACH(next, &table, entry)
		if (strcmp(next->terminal.record.id, row->terminal.record.id) > 0)
			break;
	if (next)
		TAILQ_INSERT_BEFORE(next, row, entry);
	else
		TAILQ_INSERT_TAIL(&table, row, entry);
	return &row->terminal;
}

void *terminal_data(const struct terminal *t, const struct terminal_key *key)
{
	struct module_state **link = &row_of(t)->states;

	while (*link && (*link)->key != key)
		link = &(*link)->next;
	if (!*link) {
		*link = xcalloc(1, sizeof **link + key->size);
		(*link)->key = key;
	}
	return (*link)->data;
}

static void free_states(struct terminal *t, bool only_per_process)
{
	for (struct module_state **link = &row_of(t)->states, *state; (state = *link);) {
		if (only_per_process && !state->key->is_per_process) {
			link = &state->next;
			continue;
		}
		*link = state->next;
		if (state->key->release)
			state->key->release(state->data);
		free(state);
	}
}

void terminal_forget_process(struct terminal *t)
{
	free_states(t, true);
	terminal_unmap_store(t);
	observed_free(&t->observed);
	row_of(t)->map_errno = 0;
}

void terminal_remove(struct terminal *t)
{
	char id[ID_SIZE];

	id_copy(id, t->record.id);
	TAILQ_REMOVE(&table, row_of(t), entry);
	terminal_forget_process(t);
	free_states(t, false);
	record_free(&t->record);
	free(t);
	terminal_changed(id);
}

void terminal_map_store(struct terminal *t, int fd)
{
	struct store *store;
	int rc = store_map(fd, false, &store);

	row_of(t)->map_errno = -rc;
	if (rc < 0) {
		log_line("%s: cannot map its screen store: %s", t->record.id, strerror(-rc));
		return;
	}
	terminal_unmap_store(t);
	row_of(t)->store = store_ref_new(store);
}

void terminal_unmap_store(struct terminal *t)
{
	store_ref_drop(row_of(t)->store);
	row_of(t)->store = NULL;
}

void terminal_explain_missing_store(const struct terminal *t, struct error *err)
{
	int cause = row_of(t)->map_errno;

	if (cause == ENOMEM)
		error_set(err, ERR_UNREACHABLE,
		          "terminal %.8s is running, but padi cannot map its screen: %s. Run "
		          "`kill %d` for a new padi; if that is capped too, create a terminal from "
		          "a shell that has no `ulimit -v`",
		          t->record.id, strerror(cause), getpid());
	else if (cause)
		error_set(err, ERR_UNREACHABLE,
		          "terminal %.8s is running, but padi cannot read its screen: %s; see "
		          "`kolu doctor`",
		          t->record.id, strerror(cause));
	else
		kaval_explain_absence(err);
}

struct terminal *terminal_find(const char *id)
{
	struct terminal *t;

	TERMINAL_FOREACH(t)
		if (streq(t->record.id, id))
			break;
	return t;
}

struct terminal *terminal_find_name(const char *name)
{
	struct terminal *t;

	TERMINAL_FOREACH(t)
		if (t->record.name && !strcasecmp(t->record.name, name))
			break;
	return t;
}

/* A few letters such as `a` may be meant as short for a name, though they start another's id. */
static const char *name_starting_with(const char *text, const struct terminal *other_than)
{
	const struct terminal *t;

	if (strlen(text) >= ID_SHORT_LEN)
		return NULL;
	TERMINAL_FOREACH(t)
		if (t != other_than && t->record.name &&
		    !strncasecmp(t->record.name, text, strlen(text)))
			return t->record.name;
	return NULL;
}

struct terminal *terminal_resolve(struct bytes reference, struct error *err)
{
	AUTO(freep) char *text = xstrndup((const char *)reference.ptr, reference.len);
	AUTO(buf_free) struct buf candidates = { 0 };
	struct terminal *t = terminal_find_name(text), *found = NULL;
	size_t count = 0;

	if (t && t->record.life.state != LIFE_STARTING)
		return t;
	TERMINAL_FOREACH(t) {
		if (!*text || t->record.life.state == LIFE_STARTING ||
		    strncasecmp(t->record.id, text, reference.len) != 0)
			continue;
		found = t;
		if (++count <= 5)
			buf_printf(&candidates, " %.13s", t->record.id);
	}
	const char *name = count == 1 ? name_starting_with(text, found) : NULL;

	if (count == 1 && !name)
		return found;
	if (name)
		error_set(err, ERR_AMBIGUOUS_ID,
		          "'%s' is ambiguous; it starts the name '%.200s' and the id %.8s", text,
		          name, found->record.id);
	else if (count)
		error_set(err, ERR_AMBIGUOUS_ID, "'%s' is ambiguous; it starts %zu ids:%s%s", text,
		          count, buf_str(&candidates), count > 5 ? " ..." : "");
	else if (record_store_unread())
		error_set(err, ERR_UNKNOWN_TERMINAL, "no running terminal matches '%.200s', and %s",
		          text, record_store_unread()->message);
	else
		error_set(err, ERR_UNKNOWN_TERMINAL,
		          "no terminal matches '%.200s'; see `kolu ls --all`", text);
	return NULL;
}

struct terminal *call_terminal(struct call *call)
{
	struct error err;
	struct terminal *t = terminal_resolve(value_bytes(call->args, "id"), &err);

	if (!t)
		call_error(call, &err);
	return t;
}

struct terminal *call_input_terminal(struct call *call)
{
	struct terminal *t = call_terminal(call);

	return !t || t->is_restarting ? t : call_active_terminal(call);
}

struct terminal *call_active_terminal(struct call *call)
{
	struct terminal *t = call_terminal(call);

	if (!t || t->record.life.state == LIFE_ACTIVE)
		return t;
	if (t->record.life.state == LIFE_EXITED)
		call_fail(call, ERR_NOT_ACTIVE, "terminal %.8s has exited", t->record.id);
	else
		call_fail(call, ERR_NOT_ACTIVE,
		          "terminal %.8s is %s; `kolu wake %.8s` brings it back", t->record.id,
		          record_state_name(&t->record), t->record.id);
	return NULL;
}

size_t terminals_count_active(void)
{
	const struct terminal *t;
	size_t count = 0;

	TERMINAL_FOREACH(t)
		count += t->record.life.state == LIFE_ACTIVE;
	return count;
}

const char *terminal_id(const struct terminal *t)
{
	return t->record.id;
}

const struct record *terminal_record(const struct terminal *t)
{
	return &t->record;
}

const struct observed *terminal_observed(const struct terminal *t)
{
	return &t->observed;
}

enum life_state terminal_state(const struct terminal *t)
{
	return t->record.life.state;
}

bool terminal_is_active(const struct terminal *t)
{
	return t && t->record.life.state == LIFE_ACTIVE;
}

enum hangup terminal_hangup(const struct terminal *t)
{
	return terminal_is_active(t) ? t->record.life.active.hangup : HANGUP_NONE;
}

const struct store *terminal_store(const struct terminal *t)
{
	return t && row_of(t)->store ? row_of(t)->store->store : NULL;
}

struct log_source terminal_source(const struct terminal *t)
{
	const struct saved_state *saved = &t->record.saved;
	const struct life *life = &t->record.life;

	return (struct log_source){
		.log = log_get(t->record.id),
		.store = store_ref_dup(row_of(t)->store),
		.cols = MIN(MAX(saved->cols, SCREEN_COLS_MIN), SCREEN_COLS_MAX),
		.rows = MIN(MAX(saved->rows, SCREEN_ROWS_MIN), SCREEN_ROWS_MAX),
		.recorded_offset = saved->offset,
		.has_unseen_end = life->state == LIFE_PARKED && !life->parked.was_asked &&
		                  life->parked.exit_info.kind == EXIT_NONE,
	};
}

const struct agent *terminal_agent(const struct terminal *t)
{
	return terminal_is_active(t) ? agent_watch_get(t->observed.agent) : NULL;
}

bool terminal_is_restarting(const struct terminal *t)
{
	return t && t->is_restarting;
}

bool terminal_is_spawning(const struct terminal *t)
{
	return t->is_spawning;
}

void terminal_describe(const struct terminal *t, struct pack *out)
{
	join_describe(&t->record, &t->observed, out);
	for (const struct module_state *state = row_of(t)->states; state; state = state->next)
		if (state->key->describe)
			state->key->describe(state->data, out);
}

bool terminal_is_listed(const struct terminal *t)
{
	const struct record *r = &t->record;

	if (r->life.state != LIFE_EXITED)
		return r->life.state != LIFE_STARTING;
	struct exit_info exit_info = r->life.exited.exit_info;
	bool shell = record_has_shell(r) || r->launch == LAUNCH_ADOPTED;
	return !shell && (exit_info.kind != EXIT_BY_CODE || exit_info.value);
}

void terminals_follow(void (*changed)(const char *id))
{
	assert(follower_count < COUNT(followers));
	followers[follower_count++] = changed;
}

void terminal_listen(struct terminal_listener *l, const char *id, loop_fn *changed, void *context)
{
	*l = (struct terminal_listener){ .changed = changed, .context = context };
	id_copy(l->id, id);
	TAILQ_INSERT_TAIL(&listeners, l, entry);
}

void terminal_unlisten(struct terminal_listener *l)
{
	TAILQ_REMOVE(&listeners, l, entry);
}

void terminal_changed(const char *id)
{
	struct terminal_listener *l, *next;
	char copy[ID_SIZE];

	id_copy(copy, id);
	TAILQ_FOREACH_SAFE(l, &listeners, entry, next)
		if (streq(l->id, copy))
			l->changed(l->context);
	for (size_t i = 0; i < follower_count; i++)
		followers[i](copy);
}

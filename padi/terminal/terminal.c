#include "padi/terminal/terminal.h"

#include <errno.h>
#include <strings.h>
#include <unistd.h>

#include "padi/base/text.h"
#include "padi/daemon/stop.h"
#include "padi/db/record_store.h"
#include "padi/link/kaval.h"
#include "padi/terminal/join.h"
#include "padi/terminal/observe.h"
#include "padi/terminal/record_sync.h"
#include "proto/lib/fd.h"
#include "proto/store/reader.h"

struct terminal_list terminals = TAILQ_HEAD_INITIALIZER(terminals);
static TAILQ_HEAD(, terminal_listener) listeners = TAILQ_HEAD_INITIALIZER(listeners);
static void (*follower)(const char *id);

static void hold_input(struct terminal *t)
{
	t->input = record_has_shell(&t->record) && t->record.command ? INPUT_AWAITS_COMMAND
	                                                             : INPUT_OPEN;
}

struct terminal *terminal_add(struct record *record)
{
	struct terminal *t = xcalloc(1, sizeof *t), *before;

	t->record = *record;
	*record = (struct record){ 0 };
	t->stray_pidfd = -1;
	pulse_start(t);
	hold_input(t);
	TAILQ_FOREACH(before, &terminals, entry)
		if (strcmp(before->record.id, t->record.id) > 0)
			break;
	if (before)
		TAILQ_INSERT_BEFORE(before, t, entry);
	else
		TAILQ_INSERT_TAIL(&terminals, t, entry);
	return t;
}

void terminal_drop_store(struct terminal *t)
{
	store_unmap(t->store);
	t->store = NULL;
}

void terminal_explain_missing_store(const struct terminal *t, struct error *err)
{
	if (t->map_errno == ENOMEM)
		error_set(err, ERR_UNREACHABLE,
		          "terminal %.8s is running, but padi cannot map its screen: %s. Run "
		          "`kill %d` for a new padi; if that is capped too, create a terminal from "
		          "a shell that has no `ulimit -v`",
		          t->record.id, strerror(t->map_errno), getpid());
	else if (t->map_errno)
		error_set(err, ERR_UNREACHABLE,
		          "terminal %.8s is running, but padi cannot read its screen: %s; see "
		          "`kolu doctor`",
		          t->record.id, strerror(t->map_errno));
	else
		kaval_explain_absence(err);
}

void terminal_renew(struct terminal *t)
{
	timer_free(&t->release_timer);
	terminal_drop_store(t);
	observed_free(&t->observed);
	t->map_errno = 0;
	t->last_screen = LAST_SCREEN_NONE;
	t->hangup = HANGUP_NONE;
	t->screen_is_final = false;
	t->history.written_offset = t->resume_offset = 0;
	hold_input(t);
}

void terminal_stop_watching_stray(struct terminal *t)
{
	io_event_free(&t->stray_exit);
	closep(&t->stray_pidfd);
}

void terminal_remove(struct terminal *t)
{
	char id[ID_SIZE];

	id_copy(id, t->record.id);
	TAILQ_REMOVE(&terminals, t, entry);
	terminal_drop_store(t);
	terminal_stop_watching_stray(t);
	timer_free(&t->release_timer);
	timer_free(&t->pulse);
	observed_free(&t->observed);
	record_free(&t->record);
	free(t);
	terminal_changed(id);
}

struct terminal *terminal_find(const char *id)
{
	struct terminal *t;

	TAILQ_FOREACH(t, &terminals, entry)
		if (streq(t->record.id, id))
			break;
	return t;
}

struct terminal *terminal_find_name(const char *name)
{
	struct terminal *t;

	TAILQ_FOREACH(t, &terminals, entry)
		if (t->record.name && !strcasecmp(t->record.name, name))
			break;
	return t;
}

struct terminal *terminal_resolve(struct bytes reference, struct error *err)
{
	AUTO(freep) char *text = xstrndup((const char *)reference.ptr, reference.len);
	AUTO(buf_free) struct buf candidates = { 0 };
	struct terminal *t = terminal_find_name(text), *found = NULL;
	size_t count = 0;

	if (t && t->record.life.state != LIFE_STARTING)
		return t;
	TAILQ_FOREACH(t, &terminals, entry) {
		if (!*text || t->record.life.state == LIFE_STARTING ||
		    strncasecmp(t->record.id, text, reference.len) != 0)
			continue;
		found = t;
		if (++count <= 5)
			buf_printf(&candidates, " %.13s", t->record.id);
	}
	if (count == 1)
		return found;
	if (count)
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

size_t terminals_count_active(void)
{
	const struct terminal *t;
	size_t count = 0;

	TAILQ_FOREACH(t, &terminals, entry)
		count += t->record.life.state == LIFE_ACTIVE;
	return count;
}

void terminals_release_claims(struct client *client)
{
	struct terminal *t;

	if (!client->data)
		return;
	TAILQ_FOREACH(t, &terminals, entry)
		if (t->claimant == client)
			t->claimant = NULL;
}

void terminal_claim(struct terminal *t, struct client *client)
{
	t->claimant = client;
	client->data = t; /* only to say that it has a claim */
}

void terminal_observe(struct terminal *t)
{
	const struct life *life = &t->record.life;
	struct observed *o = &t->observed;

	if (life->state == LIFE_ACTIVE)
		observe_processes(life->active.process, o);
	if (t->store)
		observe_screen(t->store, o);
	if (life->state == LIFE_ACTIVE && t->store) {
		if (!o->agent) {
			o->agent = agent_watch_new(terminal_observe_soon, t);
			agent_watch_recall(o->agent, t->record.agent.process,
			                   t->record.agent.session_id);
			track_expect(t, t->record.command, 0);
			o->ports = port_watch_new(life->active.process, terminal_observe_soon, t);
			o->nested = nested_shell_new(terminal_observe_soon, t);
		}
		observe_nested_shell(o);
		agent_watch_look(o->agent, life->active.process, o->group, t->store);
		/* Codex and OpenCode work in a directory without their processes going there. */
		const struct agent *agent = agent_watch_get(o->agent);
		if (agent && agent->is_reachable)
			text_set(&o->directory, agent->directory);
		else if (t->hangup && t->record.saved.directory) /* its shell may outlast it */
			text_set(&o->directory, t->record.saved.directory);
	} else if (life->state != LIFE_ACTIVE) {
		agent_watch_free(o->agent);
		port_watch_free(o->ports);
		nested_shell_free(o->nested);
		o->nested = NULL;
		o->agent = NULL;
		o->ports = NULL;
		o->busy = false;
	}

	const char *directory = o->directory ? o->directory : t->record.saved.directory;
	if (directory && life->state != LIFE_STARTING && life->state != LIFE_EXITED) {
		if (!o->git)
			o->git = git_watch_new(terminal_observe_soon, t);
		git_watch_move(o->git, directory);
	} else {
		git_watch_free(o->git);
		o->git = NULL;
	}
}

void terminal_describe(const struct terminal *t, struct pack *out)
{
	join_describe(&t->record, &t->observed, out);
	if (!t->brain.is_watching)
		return;
	pack_map(out, "brain");
	pack_bool(out, "armed", t->brain.is_armed);
	pack_bool(out, "needsHuman", t->brain.needs_human);
	pack_end(out);
}

bool terminal_is_listed(const struct terminal *t)
{
	const struct record *r = &t->record;

	if (r->life.state != LIFE_EXITED)
		return r->life.state != LIFE_STARTING;
	struct ending ending = r->life.exited.ending;
	bool shell = record_has_shell(r) || r->launch == LAUNCH_ADOPTED;
	return !shell && (ending.kind != ENDING_CODE || ending.value);
}

void terminals_follow(void (*changed)(const char *id))
{
	follower = changed;
}

void terminal_listen(struct terminal_listener *l, const char *id, void (*changed)(void *),
                     void *context)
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

	TAILQ_FOREACH_SAFE(l, &listeners, entry, next)
		if (streq(l->id, id))
			l->changed(l->context);
	if (follower)
		follower(id);
	lifetime_check_idle();
}

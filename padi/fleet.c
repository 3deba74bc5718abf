#include "padi/fleet.h"

#include <errno.h>
#include <strings.h>
#include <unistd.h>

#include "padi/authored/ledger.h"
#include "padi/base/text.h"
#include "padi/join.h"
#include "padi/lifetime.h"
#include "padi/link/kaval.h"
#include "padi/pulse.h"
#include "padi/restore/track.h"
#include "proto/base/fd.h"
#include "proto/store/reader.h"

struct member_list fleet = TAILQ_HEAD_INITIALIZER(fleet);
static TAILQ_HEAD(, fleet_listener) listeners = TAILQ_HEAD_INITIALIZER(listeners);
static void (*follower)(const char *id);

static void hold_input(struct member *m)
{
	m->input = record_has_shell(&m->record) && m->record.command ? INPUT_AWAITS_COMMAND
	                                                             : INPUT_OPEN;
}

struct member *fleet_add(struct record *record)
{
	struct member *m = xcalloc(1, sizeof *m), *before;

	m->record = *record;
	*record = (struct record){ 0 };
	m->stray_pidfd = -1;
	pulse_start(m);
	hold_input(m);
	TAILQ_FOREACH(before, &fleet, entry)
		if (strcmp(before->record.id, m->record.id) > 0)
			break;
	if (before)
		TAILQ_INSERT_BEFORE(before, m, entry);
	else
		TAILQ_INSERT_TAIL(&fleet, m, entry);
	return m;
}

void fleet_drop_store(struct member *m)
{
	store_unmap(m->store);
	m->store = NULL;
}

void fleet_explain_blindness(const struct member *m, struct error *err)
{
	if (m->map_errno == ENOMEM)
		error_set(err, "unreachable",
		          "terminal %.8s is running, but padi cannot map its screen: %s. Run "
		          "`kill %d` for a new padi; if that is capped too, create a terminal from "
		          "a shell that has no `ulimit -v`",
		          m->record.id, strerror(m->map_errno), getpid());
	else if (m->map_errno)
		error_set(err, "unreachable",
		          "terminal %.8s is running, but padi cannot read its screen: %s; see "
		          "`kolu doctor`",
		          m->record.id, strerror(m->map_errno));
	else
		kaval_explain_absence(err);
}

void fleet_renew(struct member *m)
{
	watch_free(&m->release_timer);
	fleet_drop_store(m);
	observed_free(&m->observed);
	m->map_errno = 0;
	m->last_screen = LAST_SCREEN_NONE;
	m->hangup = HANGUP_NONE;
	m->screen_is_final = false;
	m->history.written_offset = m->resume_offset = 0;
	hold_input(m);
}

void fleet_stop_watching_stray(struct member *m)
{
	watch_free(&m->stray_exit);
	closep(&m->stray_pidfd);
}

void fleet_remove(struct member *m)
{
	char id[ID_SIZE];

	id_copy(id, m->record.id);
	TAILQ_REMOVE(&fleet, m, entry);
	fleet_drop_store(m);
	fleet_stop_watching_stray(m);
	watch_free(&m->release_timer);
	watch_free(&m->pulse);
	observed_free(&m->observed);
	record_free(&m->record);
	free(m);
	fleet_changed(id);
}

struct member *fleet_find(const char *id)
{
	struct member *m;

	TAILQ_FOREACH(m, &fleet, entry)
		if (streq(m->record.id, id))
			break;
	return m;
}

struct member *fleet_find_name(const char *name)
{
	struct member *m;

	TAILQ_FOREACH(m, &fleet, entry)
		if (m->record.name && !strcasecmp(m->record.name, name))
			break;
	return m;
}

struct member *fleet_resolve(struct bytes reference, struct error *err)
{
	AUTO(freep) char *text = xstrndup((const char *)reference.ptr, reference.len);
	AUTO(buf_free) struct buf candidates = { 0 };
	struct member *m = fleet_find_name(text), *found = NULL;
	size_t count = 0;

	if (m && m->record.life.state != LIFE_STARTING)
		return m;
	TAILQ_FOREACH(m, &fleet, entry) {
		if (!*text || m->record.life.state == LIFE_STARTING ||
		    strncasecmp(m->record.id, text, reference.len) != 0)
			continue;
		found = m;
		if (++count <= 5)
			buf_printf(&candidates, " %.13s", m->record.id);
	}
	if (count == 1)
		return found;
	if (count)
		error_set(err, "ambiguous-id", "'%s' is ambiguous; it starts %zu ids:%s%s", text,
		          count, buf_str(&candidates), count > 5 ? " ..." : "");
	else if (ledger_unread())
		error_set(err, "unknown-terminal", "no running terminal matches '%.200s', and %s",
		          text, ledger_unread()->message);
	else
		error_set(err, "unknown-terminal",
		          "no terminal matches '%.200s'; see `kolu ls --all`", text);
	return NULL;
}

size_t fleet_count_active(void)
{
	const struct member *m;
	size_t count = 0;

	TAILQ_FOREACH(m, &fleet, entry)
		count += m->record.life.state == LIFE_ACTIVE;
	return count;
}

void fleet_release_claims(struct client *client)
{
	struct member *m;

	if (!client->data)
		return;
	TAILQ_FOREACH(m, &fleet, entry)
		if (m->claimant == client)
			m->claimant = NULL;
}

void fleet_claim(struct member *m, struct client *client)
{
	m->claimant = client;
	client->data = m; /* only to say that it has a claim */
}

void fleet_observe(struct member *m)
{
	const struct life *life = &m->record.life;
	struct observed *o = &m->observed;

	if (life->state == LIFE_ACTIVE)
		observe_processes(life->active.process, o);
	if (m->store)
		observe_screen(m->store, o);
	if (life->state == LIFE_ACTIVE && m->store) {
		if (!o->agent) {
			o->agent = agent_watch_new(pulse_stir, m);
			agent_watch_recall(o->agent, m->record.agent.process,
			                   m->record.agent.session_id);
			track_expect(m, m->record.command, 0);
			o->ports = port_watch_new(life->active.process, pulse_stir, m);
			o->nested = nested_shell_new(pulse_stir, m);
		}
		observe_nested_shell(o);
		agent_watch_look(o->agent, life->active.process, o->group, m->store);
		/* Codex and OpenCode work in a directory without their processes going there. */
		const struct agent *agent = agent_watch_get(o->agent);
		if (agent && agent->is_reachable)
			text_set(&o->directory, agent->directory);
		else if (m->hangup && m->record.saved.directory) /* its shell may outlast it */
			text_set(&o->directory, m->record.saved.directory);
	} else if (life->state != LIFE_ACTIVE) {
		agent_watch_free(o->agent);
		port_watch_free(o->ports);
		nested_shell_free(o->nested);
		o->nested = NULL;
		o->agent = NULL;
		o->ports = NULL;
		o->busy = false;
	}

	const char *directory = o->directory ? o->directory : m->record.saved.directory;
	if (directory && life->state != LIFE_STARTING && life->state != LIFE_EXITED) {
		if (!o->git)
			o->git = git_watch_new(pulse_stir, m);
		git_watch_move(o->git, directory);
	} else {
		git_watch_free(o->git);
		o->git = NULL;
	}
}

void fleet_describe(const struct member *m, struct pack *out)
{
	join_describe(&m->record, &m->observed, out);
	if (!m->brain.is_watching)
		return;
	pack_map(out, "brain");
	pack_bool(out, "armed", m->brain.is_armed);
	pack_bool(out, "needsHuman", m->brain.needs_human);
	pack_end(out);
}

bool fleet_is_listed(const struct member *m)
{
	const struct record *r = &m->record;

	if (r->life.state != LIFE_EXITED)
		return r->life.state != LIFE_STARTING;
	struct ending ending = r->life.exited.ending;
	bool shell = record_has_shell(r) || r->launch == LAUNCH_ADOPTED;
	return !shell && (ending.kind != ENDING_CODE || ending.value);
}

void fleet_follow(void (*changed)(const char *id))
{
	follower = changed;
}

void fleet_listen(struct fleet_listener *l, const char *id, void (*changed)(void *), void *context)
{
	*l = (struct fleet_listener){ .changed = changed, .context = context };
	id_copy(l->id, id);
	TAILQ_INSERT_TAIL(&listeners, l, entry);
}

void fleet_unlisten(struct fleet_listener *l)
{
	TAILQ_REMOVE(&listeners, l, entry);
}

void fleet_changed(const char *id)
{
	struct fleet_listener *l, *next;

	TAILQ_FOREACH_SAFE(l, &listeners, entry, next)
		if (streq(l->id, id))
			l->changed(l->context);
	if (follower)
		follower(id);
	lifetime_check_idle();
}

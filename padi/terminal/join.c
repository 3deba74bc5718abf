#include "padi/terminal/join.h"

#include "padi/base/text.h"
#include "padi/db/ui_state.h"
#include "padi/sensors/agents/agent_command.h"
#include "padi/terminal/launcher_migration.h"
#include "padi/terminal/resume_command.h"
#include "padi/terminal/wake_command.h"

/* What was seen, else what was last saved. Borrows from both. */
static struct saved_state latest(const struct record *r, const struct observed *o)
{
	struct saved_state s = r->saved;

	if (o->cols)
		s = (struct saved_state){ s.directory, o->cols, o->rows, o->offset,
			                  o->last_activity_at };
	if (o->directory)
		s.directory = o->directory;
	return s;
}

/* Save the directory that the agent works in. Not while the saved conversation has yet to be found:
 * until then the agent's directory is only where it started. */
static bool save_directory(struct saved_agent *saved, const struct agent *a)
{
	if (!a->directory || (saved->session_id && !a->session_id) ||
	    streq_ptr(saved->directory, a->directory))
		return false;
	/* Relative paths in its arguments must follow the move, unless a resume starts in the
	 * launcher's directory anyway. */
	if (saved->directory && (!saved->launcher.directory || saved->launcher.allows_chdir))
		agent_command_relocate(&saved->argv, saved->directory, a->directory);
	return text_set(&saved->directory, a->directory);
}

static void save_launch(struct record *r, const struct agent *a, const struct launch *launch)
{
	struct saved_agent *saved = &r->agent;

	strv_free(&saved->argv);
	launcher_free(&saved->launcher);
	saved->was_resumed = false;
	text_set(&saved->directory, a->start_directory);
	/* A teammate's arguments hold a key, and tie it to a leader that may be gone. */
	if (r->launch == LAUNCH_PANE) {
		strv_add(&saved->argv, a->argv.items[0]);
		saved->launcher = (struct launcher){ .started_at = launch->launcher.started_at,
			                             .refusal = xstrdup(RESUME_PANE_REFUSAL) };
		return;
	}
	saved->argv = strv_copy(&launch->argv);
	saved->launcher = launcher_dup(&launch->launcher);
	free(r->last_agent_command);
	r->last_agent_command = resume_describe_start(saved);
}

static bool save_agent(struct record *r, const struct agent *a, const struct launch *launch)
{
	struct saved_agent *saved = &r->agent;
	bool same_kind = streq_ptr(saved->kind, a->kind);
	bool changed = !same_kind || saved->process.pid != a->process.pid ||
	               saved->process.start_ticks != a->process.start_ticks;

	if (changed)
		saved->was_resumed = same_kind && !saved->process.pid && !saved->is_deferred;
	/* An agent that a wake has started keeps the arguments that its user first gave. */
	bool keeps_words = saved->was_resumed && launch->is_requested && saved->launcher.started_at;

	if (changed && !keeps_words) {
		if (!resume_is_possible(a->kind, &a->argv))
			return false;
		saved_agent_free(saved);
		*saved =
		        (struct saved_agent){ .kind = xstrdup(a->kind), .env = strv_copy(&a->env) };
		text_set(&r->notice, NULL);
	}
	if (!keeps_words && (!saved->launcher.started_at || launch->revision > saved->revision)) {
		save_launch(r, a, launch);
		changed = true;
	}
	saved->revision = launch->revision;
	saved->process = a->process;
	if (a->is_new)
		changed |= text_set(&saved->session_id, NULL);
	changed |= save_directory(saved, a);
	/* The saved conversation stays while the sensor has found none. */
	if (!a->session_id || !*a->session_id || streq_ptr(saved->session_id, a->session_id) ||
	    !text_set(&saved->session_id, a->resumable ? a->session_id : NULL))
		return changed;
	/* A wrapper, or the agent itself, may have changed these since it started. */
	strv_free(&saved->env);
	saved->env = strv_copy(&a->env);
	return true;
}

bool join_save(struct record *r, const struct observed *o)
{
	const struct agent *agent = agent_watch_get(o->agent);
	struct saved_state now = latest(r, o);
	bool changed = now.cols != r->saved.cols || now.rows != r->saved.rows;

	changed |= text_set(&r->saved.directory, now.directory);
	now.directory = r->saved.directory;
	r->saved = now;
	if (agent && agent_watch_launch(o->agent))
		changed |= save_agent(r, agent, agent_watch_launch(o->agent));
	return changed;
}

static void add_if_set(struct pack *out, const char *key, const char *text)
{
	if (text)
		pack_str(out, key, text);
}

static void describe_restoring(const struct record *r, struct pack *out)
{
	bool uses_agent = !launcher_migration_may_apply(r) && !wake_command_follows_report(r);
	AUTO(freep) char *command = uses_agent ? resume_command(&r->agent) : NULL;
	AUTO(freep) char *refusal = r->life.state == LIFE_ACTIVE ? NULL : wake_command_refusal(r);

	wake_command_describe(r, out);
	add_if_set(out, "lastAgentCommand", r->last_agent_command);
	add_if_set(out, "notice", refusal ? refusal : r->notice);
	/* An agent that waits for its directory is in the notice instead, while its shell runs. */
	if (!command || (r->agent.is_deferred && r->life.state == LIFE_ACTIVE))
		return;
	pack_map(out, "restoreTarget");
	pack_str(out, "kind", r->agent.session_id ? "exact" : "fresh");
	pack_str(out, "agent", r->agent.kind);
	pack_str(out, "command", command);
	add_if_set(out, "sessionId", r->agent.session_id);
	pack_end(out);
}

void join_describe(const struct record *r, const struct observed *o, struct pack *out)
{
	struct saved_state now = latest(r, o);

	pack_str(out, "id", r->id);
	add_if_set(out, "name", r->name);
	pack_str(out, "state", record_state_name(r));
	pack_int(out, "pid", record_pid(r));
	pack_str(out, "cwd", now.directory ? now.directory : "");
	observed_describe(o, r->life.state == LIFE_ACTIVE, out);
	if (r->life.state == LIFE_PARKED)
		pack_int(out, "parkedAt", r->life.parked.at);
	if (r->life.state == LIFE_SLEEPING)
		pack_int(out, "sleptAt", r->life.sleeping.at);
	pack_exit(out, "exit", record_ending(r));
	pack_map(out, "location");
	pack_str(out, "kind", "local");
	pack_end(out);
	if (now.last_activity_at)
		pack_int(out, "lastActivityAt", now.last_activity_at);
	else
		pack_nil(out, "lastActivityAt");
	pack_int(out, "createdAt", r->created_at);
	add_if_set(out, "parentId", r->parent_id);
	add_if_set(out, "intent", r->intent);
	if ((r->launch == LAUNCH_PROGRAM || r->launch == LAUNCH_RUN) && r->argv.count)
		pack_str(out, "program", basename(r->argv.items[0]));
	if (r->has_tmux || r->launch == LAUNCH_PANE)
		pack_str(out, "tmux", r->launch == LAUNCH_PANE ? "pane" : "leader");
	describe_restoring(r, out);
	ui_state_describe(buf_bytes(&r->ui_state), out);
	pack_int(out, "cols", now.cols);
	pack_int(out, "rows", now.rows);
	pack_int(out, "offset", (int64_t)now.offset);
	pack_bool(out, "pinned", r->pinned);
	pack_int(out, "viewers", r->life.state == LIFE_ACTIVE ? o->viewers : 0);
}

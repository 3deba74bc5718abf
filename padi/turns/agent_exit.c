#include "padi/turns/agent_exit.h"

#include <signal.h>

#include "padi/base/job_queue.h"
#include "padi/base/text.h"
#include "padi/input/shell_prompt.h"
#include "padi/sensors/agents/reader.h"
#include "padi/sensors/agents/transcript.h"
#include "padi/terminal/exit_cause.h"
#include "padi/terminal/hangup_journal.h"
#include "padi/terminal/resume_state.h"
#include "padi/turns/attention.h"
#include "padi/turns/follow_transcript.h"
#include "padi/turns/open_close.h"
#include "padi/turns/submitted.h"
#include "proto/lib/clock.h"
#include "proto/store/receipts.h"

enum {
	STATUS_MS = 1000,   /* for the shell to report a status */
	SHUTDOWN_MS = 3000, /* in a shutdown the agent may end this long before its terminal */
	PROMPT_KEYS_MS = 50,
	STRAY_POLL_MS = 50,
	STATUS_UNKNOWN = -1,
};

/* As a shell gives it. */
static int find_status(const struct tracker *k)
{
	const struct observed *o = terminal_observed(k->terminal);
	struct exit_info end = record_ending(terminal_record(k->terminal));

	/* The shell gave this status when the agent was suspended, and gives none at its end. */
	if (terminal_is_active(k->terminal) && k->follow.is_suspended)
		return STATUS_UNKNOWN;
	if (terminal_is_active(k->terminal))
		return (int64_t)o->command.finished_offset > k->state.agent.start_offset
		               ? o->command.status
		               : STATUS_UNKNOWN;
	return end.kind == EXIT_BY_CODE     ? end.value
	       : end.kind == EXIT_BY_SIGNAL ? 128 + end.value
	                                    : STATUS_UNKNOWN;
}

/* Whether keys other than those of a prompt have been typed just before. */
static bool follows_keys(const struct tracker *k, int status)
{
	const struct observed *o = terminal_observed(k->terminal);
	const struct recent_turn *running = turn_state_running(&k->state);
	const struct store *store = terminal_store(k->terminal);
	int64_t prompted_at = running ? running->turn.started_at : k->state.last.started_at;

	/* An agent that is told to quit does not fail, and keys during a turn were for that turn.
	 */
	if (status > 0 && (running || epoch_ms_of(o->input_ms) <= k->state.last.ended_at))
		return false;
	if (!o->input_ms || (store && store->line.held) ||
	    (status > 0 && !TAILQ_EMPTY(&k->state.submitted) &&
	     *TAILQ_LAST(&k->state.submitted, submitted_prompts)->text != '/'))
		return false;
	/* If no padi saw the end, there is no telling how long before it the keys came. */
	return epoch_ms_of(o->input_ms) >
	               MAX(prompted_at + PROMPT_KEYS_MS, k->state.agent.started_at) &&
	       (!k->follow.watched_at || exit_cause_follows_input(o));
}

static enum turn_outcome judge_status(struct tracker *k, int status)
{
	if (status == 128 + SIGINT)
		return OUTCOME_INTERRUPTED;
	if (status > 128 && status < 128 + NSIG)
		return OUTCOME_CRASHED;
	if (!k->state.agent.is_interactive)
		return status > 0 ? OUTCOME_FAILED : OUTCOME_DONE;
	k->exit.follows_keys = follows_keys(k, status);
	return k->exit.follows_keys ? OUTCOME_INTERRUPTED : OUTCOME_CRASHED;
}

static bool is_being_replaced(const struct tracker *k)
{
	return k->state.replaced.pid && process_same(k->state.replaced, k->state.agent.process);
}

/* The outcome of a turn that was running. OUTCOME_RUNNING if it is too early to say. */
static enum turn_outcome judge(struct tracker *k, int status)
{
	const struct record *r = terminal_record(k->terminal);
	int64_t waited_ms = clock_now_ms() - k->exit.missed_ms;

	if (is_being_replaced(k) && r->life.state == LIFE_ACTIVE)
		return OUTCOME_INTERRUPTED;
	if (r->life.state == LIFE_SLEEPING || hangup_journal_is_removal(k->id) ||
	    hangup_journal_reason(k->id, record_pid(r)) == HANGUP_KILL)
		return OUTCOME_INTERRUPTED;
	if (r->life.state == LIFE_PARKED)
		return status == 128 + SIGKILL && k->state.agent.process.pid == record_pid(r)
		               ? OUTCOME_CRASHED
		               : OUTCOME_CUT_OFF;
	if (r->life.state != LIFE_ACTIVE)
		return judge_status(k, status);
	if (r->launched_at > r->created_at &&
	    r->launched_at > k->state.agent.started_at + STATUS_MS)
		return OUTCOME_CUT_OFF;
	/* It has cleared its report, or another agent has taken its place. */
	if (!process_gone(k->state.agent.process))
		return k->state.agent.is_interactive ? OUTCOME_INTERRUPTED : OUTCOME_DONE;
	enum turn_outcome outcome = judge_status(k, status);
	bool may_be_shutdown = outcome == OUTCOME_CRASHED &&
	                       (status <= 0 || status == 128 + SIGHUP || status == 128 + SIGTERM);
	int64_t left_ms = (may_be_shutdown ? SHUTDOWN_MS : status < 0 ? STATUS_MS : 0) - waited_ms;

	if (left_ms <= 0 || terminal_agent(k->terminal))
		return outcome;
	tracker_update_in(k, left_ms);
	return OUTCOME_RUNNING;
}

/* The caller frees. NULL if there is nothing to say. */
static char *describe_cause(const struct tracker *k)
{
	const char *kind = k->state.agent.kind;
	int status = k->exit.status;

	if (k->exit.verdict == OUTCOME_CUT_OFF)
		return xstrdup("the terminal ended in the middle of a turn");
	if (k->exit.verdict != OUTCOME_CRASHED && k->exit.verdict != OUTCOME_FAILED)
		return NULL;
	if (status > 128 && status < 128 + NSIG)
		return xasprintf("%s was killed by signal %d", kind, status - 128);
	return status < 0 ? xasprintf("%s has ended unasked", kind)
	                  : xasprintf("%s exited with status %d", kind, status);
}

/* A prompt whose Enter was pressed may have been acted on, so it is not submitted again. It gets a
 * turn, so that it is not lost from view either. Without the store, the Enter may have been. */
static void close_submitted(struct tracker *k, const char *cause)
{
	const struct store *store = terminal_store(k->terminal);
	struct submitted_prompt *p, *next;

	submitted_update(k);
	TAILQ_FOREACH_SAFE(p, &k->state.submitted, entry, next) {
		bool is_unsent = !p->entered_at && store && receipt_find(store, p->token);
		struct queued_prompt *queued = turn_state_find_queued(&k->state, p->ticket);

		if (queued && *p->text == '/' && !is_unsent && !p->is_abandoned) /* such as /exit */
			turn_state_drop_queued(&k->state, queued);
		if (is_unsent || p->is_abandoned || *p->text == '/' || (!cause && !p->ticket)) {
			turn_state_drop_submitted(&k->state, p);
			continue;
		}
		struct recent_turn *turn = turn_open(k, MAX(p->typed_at, p->entered_at));

		submitted_claim(k, p, turn);
		turn_close(k, turn, k->exit.verdict, clock_epoch_ms(), cause);
	}
	if (!TAILQ_EMPTY(&k->state.queue))
		TAILQ_FIRST(&k->state.queue)->token = id_new_token();
}

/* Unless another agent has started meanwhile, the saved one is kept exactly if this has crashed, or
 * is to be refreshed. */
static void tell_resume_state(struct tracker *k)
{
	k->state.death.is_resumable = is_being_replaced(k) || (k->exit.verdict == OUTCOME_CRASHED &&
	                                                       k->state.agent.is_ready);
	if (!terminal_agent(k->terminal) && terminal_record(k->terminal)->agent.process.pid)
		resume_state_set_exit(k->terminal, k->state.death.is_resumable ? AGENT_EXIT_CRASHED
		                                                               : AGENT_EXIT_ASKED);
}

static void finish(struct tracker *k, const struct transcript_turns *turns)
{
	const struct transcript_turn *from = follow_transcript(k, turns);
	struct recent_turn *running = turn_state_running(&k->state);
	struct followed_agent *agent = &k->state.agent;

	/* The keys that seemed to ask for the exit may turn out to have been a prompt. */
	if (k->exit.follows_keys && running && !follows_keys(k, k->exit.status))
		k->exit.verdict = OUTCOME_CRASHED;
	tell_resume_state(k);
	AUTO(freep) char *cause = describe_cause(k);
	bool has_crashed = k->exit.verdict == OUTCOME_CRASHED;
	int64_t now = clock_epoch_ms(),
	        output_at = terminal_observed(k->terminal)->last_activity_at;

	/* kolu itself interrupts an agent whose turn would outlast the terminal. */
	if (running && from && from->outcome && (from->outcome != OUTCOME_INTERRUPTED || !cause))
		turn_close(k, running, from->outcome, from->ended_at, NULL);
	else if (running && k->follow.idle_ms && k->follow.idle_outcome)
		turn_close(k, running, k->follow.idle_outcome, epoch_ms_of(k->follow.idle_ms),
		           NULL);
	else if (running)
		turn_close(k, running, k->exit.verdict,
		           terminal_is_active(k->terminal) || !output_at ? now : output_at, cause);
	close_submitted(k, cause);
	/* A turn that was cut off is news from now on, however long ago it ended. */
	if (has_crashed || (k->state.unseen.reason == ATTENTION_CUT_OFF && running))
		attention_raise(k, has_crashed ? ATTENTION_CRASHED : ATTENTION_CUT_OFF, now, cause);
	if (has_crashed && agent->is_death_seen)
		attention_clear(k);
	if (has_crashed && (agent->is_interactive || agent->has_had_submission)) {
		text_set(&k->state.death.kind, agent->kind);
		k->state.death.at = now;
	}
	followed_agent_free(agent);
	memset(&k->exit, 0, sizeof k->exit);
	memset(&k->follow, 0, sizeof k->follow);
	tracker_mark_changed(k);
}

struct last_read {
	char id[ID_SIZE];
	const struct definition *definition;
	int64_t started_at;
	struct transcript transcript;
};

static int read_transcript(void *context, struct error *err UNUSED)
{
	struct last_read *r = context;

	reader_read_conversation(r->definition, &r->transcript, r->started_at);
	return 0;
}

static void on_read(void *context, const struct error *err UNUSED)
{
	AUTO(freep) struct last_read *r = context;
	struct tracker *k = tracker_find(r->id);

	if (k)
		finish(k, &r->transcript.turns);
	transcript_free(&r->transcript);
}

static void read_and_finish(struct tracker *k)
{
	static struct job_queue reads = { .limit = 16 };
	const struct followed_agent *agent = &k->state.agent;
	struct last_read *r = xcalloc(1, sizeof *r);

	*r = (struct last_read){ .definition = definitions_find(agent->kind),
		                 .started_at = agent->started_at };
	id_copy(r->id, k->id);
	k->exit.is_reading = true;
	if (r->definition && agent->session_id && agent->transcript_path &&
	    transcript_select_file(&r->transcript, agent->session_id, agent->transcript_path))
		job_queue_run(&reads, read_transcript, on_read, r);
	else
		on_read(r, NULL);
}

/* A person's Enter would run it. */
static void drop_stray_text(struct tracker *k)
{
	AUTO(input_snapshot_free) struct input_snapshot snap = { 0 };
	const struct store *store = terminal_store(k->terminal);
	struct error ignored;

	if (k->state.death.kind && store && store->line.held && terminal_is_active(k->terminal) &&
	    epoch_ms_of(store->line.typed_ms) <= k->state.death.at &&
	    input_snapshot_take(k->terminal, false, &snap, &ignored) == 0 &&
	    shell_prompt_drop_stray_text(&snap) &&
	    clock_epoch_ms() - k->state.death.at < SHUTDOWN_MS)
		tracker_update_in(k, STRAY_POLL_MS);
}

/* A person who runs a command in the shell has taken the terminal over. */
static void release_dead_agent(struct tracker *k)
{
	const struct store *store = terminal_store(k->terminal);
	const struct record *r = terminal_record(k->terminal);

	if (!k->state.death.kind || !store)
		return;
	if (r->launched_at > k->state.death.at && !r->agent.kind) {
		text_set(&k->state.death.kind, NULL);
		tracker_mark_changed(k);
	} else if (r->agent.process.pid) {
		bool is_taken_over = !store->line.typist && store->line.entered_ms &&
		                     epoch_ms_of(store->line.entered_ms) > k->state.death.at;

		resume_state_set_exit(k->terminal, is_taken_over || !k->state.death.is_resumable
		                                           ? AGENT_EXIT_ASKED
		                                           : AGENT_EXIT_CRASHED);
	}
}

bool agent_exit_update(struct tracker *k)
{
	const struct followed_agent *followed = &k->state.agent;
	const struct observed *o = terminal_observed(k->terminal);
	const struct agent *a = terminal_agent(k->terminal);

	if (k->exit.is_reading)
		return true;
	if (!followed->process.pid || (a && process_same(a->process, followed->process))) {
		k->exit.missed_ms = 0;
		k->follow.is_suspended = false;
		if (!a) {
			drop_stray_text(k);
			release_dead_agent(k);
		}
		return false;
	}
	/* A new padi does not find an agent that is stopped, or in the background. */
	if (!a && terminal_is_active(k->terminal) && !process_gone(followed->process) &&
	    (followed->is_interactive ||
	     agent_watch_is_in_background(terminal_observed(k->terminal)->agent))) {
		k->follow.is_suspended =
		        o->command.finished_offset > (uint64_t)followed->start_offset &&
		        !o->command.running;
		return true;
	}
	if (!k->exit.missed_ms)
		k->exit.missed_ms = clock_now_ms();
	k->exit.status = find_status(k);
	k->exit.verdict = judge(k, k->exit.status);
	if (!k->exit.verdict)
		return true;
	if (k->exit.verdict == OUTCOME_CRASHED) /* so that a wake need not wait for the read */
		tell_resume_state(k);
	read_and_finish(k);
	return k->exit.is_reading;
}

void agent_exit_restore(struct tracker *k)
{
	if (k->state.agent.is_ready)
		resume_state_set_exit(k->terminal, AGENT_EXIT_UNJUDGED);
	else if (k->state.death.kind && k->state.death.is_resumable &&
	         terminal_record(k->terminal)->agent.process.pid)
		resume_state_set_exit(k->terminal, AGENT_EXIT_CRASHED);
}

bool agent_exit_is_pending(const struct tracker *k)
{
	return k->exit.missed_ms;
}

int agent_exit_check(const struct tracker *k, struct error *err)
{
	const char *kind = k->state.death.kind;

	if (!kind)
		return 0;
	if (terminal_record(k->terminal)->agent.kind)
		return FAIL(err, ERR_AGENT_DIED,
		            "%s in terminal %.8s has died, and its shell would run the text, so "
		            "nothing "
		            "was sent; `kolu wake %.8s` resumes it, and `kolu exec` runs a command",
		            kind, k->id, k->id);
	return FAIL(
	        err, ERR_AGENT_DIED,
	        "%s in terminal %.8s has died, and its shell would run the text, so nothing was "
	        "sent; `kolu wake` cannot resume it, so start it again there, or run a command "
	        "with `kolu exec`",
	        kind, k->id);
}

#include "padi/sensors/agent_watch.h"

#include "padi/base/cmdline_quoting.h"
#include "padi/base/job.h"
#include "padi/base/text.h"
#include "padi/sensors/agents/agent_instance.h"
#include "padi/sensors/launcher/launch_detect.h"
#include "padi/sensors/launcher/secret_filter.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/rate.h"
#include "proto/store/reader.h"

/* A new group is searched again after each of these, as it may not have reached its exec. */
static const int RETRIES_MS[] = { 30, 120, 400 };
/* After those, output brings searches with a back-off. A new title or paste mode resets it. */
enum { GAP_MIN_MS = 250, GAP_MAX_MS = 8000 };

/* One search of the foreground group for an agent, and for its launcher. It runs on a thread. */
struct agent_search {
	struct agent_watch *watch; /* NULL once the watch is freed */
	pid_t group;
	const struct catalog *definitions; /* as they were when it began */
	bool after_report, is_recheck;
	struct agent_process found;
	struct launch_input input;
	struct launch launch;
};

struct agent_watch {
	pid_t group;
	bool has_polled;
	bool saw_start;  /* the foreground program started after the first poll */
	bool has_report; /* it has sent an OSC 7501 report */
	bool at_prompt;
	const struct catalog *definitions; /* as they were at the last poll */
	uint64_t generation;               /* of the screen that was last read */
	struct output_start start;         /* where the output of the next instance starts */
	struct output_start latest;        /* the end of the output at the last poll */

	struct agent_search *search;
	bool wants_search;
	bool is_first_search; /* for this group or report, so it is not delayed */
	bool takes_pastes;
	unsigned retries;
	int64_t searched_ms, gap_ms;
	uint64_t title_offset;
	struct timer timer;

	struct agent_instance *instance; /* also while it is stopped or in the background */
	int pidfd;
	struct io_event exit;

	/* The shell's marks may reach the store late, and the launcher may not have made its
	 * sandbox yet. So the launch is checked again at each mark, and lastly when the agent is
	 * ready. After that, a prompt could have made the agent falsify the evidence. */
	struct launch_input input;
	struct launch launch;
	bool launch_is_final, wants_recheck;

	struct process recalled; /* see agent_watch_recall */
	char recalled_id[NAME_SIZE];

	loop_fn *schedule;
	void *context;
};

static struct agent_instance *foreground(const struct agent_watch *w)
{
	return w && w->instance && w->instance->group == w->group ? w->instance : NULL;
}

static const struct agent_instance *published(const struct agent_watch *w)
{
	const struct agent_instance *inst = foreground(w);

	return inst && inst->published ? inst : NULL;
}

static void drop_instance(struct agent_watch *w)
{
	agent_instance_free(w->instance);
	w->instance = NULL;
	launch_free(&w->launch);
	w->wants_recheck = false;
	io_event_free(&w->exit);
	closep(&w->pidfd);
}

/* Another program has the foreground, so none of the output so far belongs to it. */
static void on_new_program(struct agent_watch *w)
{
	if (w->latest.offset > w->start.offset)
		output_start_copy(&w->start, &w->latest);
	w->saw_start = w->has_polled;
	w->generation = UINT64_MAX;
	w->has_report = false;
	w->wants_search = w->is_first_search = true;
	w->retries = 0;
}

static void on_agent_exit(void *context)
{
	struct agent_watch *w = context;

	if (foreground(w))
		on_new_program(w);
	drop_instance(w);
	w->schedule(w->context);
}

static void take_launch(struct agent_watch *w, struct agent_search *s, bool is_recheck)
{
	s->launch.revision = is_recheck ? w->launch.revision + 1 : 0;
	launch_free(&w->launch);
	w->launch = s->launch;
	s->launch = (struct launch){ 0 };
	w->input.confined = s->input.confined;
}

static bool marks_have_moved(const struct launch_input *before, const struct launch_input *now)
{
	return before->typed.offset != now->typed.offset ||
	       before->request_is_running != now->request_is_running;
}

static void start_instance(struct agent_watch *w, struct agent_search *s)
{
	struct agent_process *proc = &s->found;
	AUTO(closep) int pidfd = process_open(proc->outer);

	if (pidfd < 0)
		return;
	drop_instance(w);
	w->pidfd = fd_take(&pidfd);
	io_event_start(&w->exit, w->pidfd, EV_READ, on_agent_exit, w);
	if (*w->recalled_id && process_same(w->recalled, proc->outer)) {
		TEXT_SET_LINE(proc->cli.conversation, w->recalled_id);
		proc->cli.is_recalled = true;
	}
	take_launch(w, s, false);
	w->launch_is_final = !w->saw_start || !proc->cli.definition;
	w->wants_recheck = proc->cli.definition && marks_have_moved(&s->input, &w->input);
	w->instance = agent_instance_new(proc, w->group, &w->start, w->saw_start, w->schedule,
	                                 w->context);
}

static int run_search(void *context, struct error *err UNUSED)
{
	struct agent_search *s = context;

	agent_process_find(s->group, &s->found);
	if (s->found.cli.definition)
		launch_detect(&s->input, &s->found, &s->launch);
	return 0;
}

static void apply_search(struct agent_watch *w, struct agent_search *s)
{
	const struct agent_instance *current = foreground(w);

	w->is_first_search &= w->wants_search;
	if (s->found.cli.definition ? !current || !current->definition
	                            : !current && s->after_report && w->has_report)
		start_instance(w, s);
	else if (s->is_recheck && current && s->found.cli.definition == current->definition &&
	         s->found.outer.pid == current->agent.process.pid &&
	         (!s->launch.is_retitled || w->launch.is_retitled))
		take_launch(w, s, true);
	if (!foreground(w) && !w->wants_search && w->retries < COUNT(RETRIES_MS)) {
		w->wants_search = true;
		w->gap_ms = RETRIES_MS[w->retries++];
	}
}

static void search_if_due(void *context);

static void on_searched(void *context, const struct error *err UNUSED)
{
	struct agent_search *s = context;
	struct agent_watch *w = s->watch;

	if (w) {
		bool was_pending = w->is_first_search;

		w->search = NULL;
		if (s->group == w->group)
			apply_search(w, s);
		if (s->definitions != definitions_get())
			w->definitions = s->definitions; /* so that the next poll sees the change */
		if (was_pending || foreground(w) || w->definitions != definitions_get())
			w->schedule(w->context);
		else
			search_if_due(w);
	}
	agent_process_free(&s->found);
	launch_input_free(&s->input);
	launch_free(&s->launch);
	free(s);
}

static void start_search(struct agent_watch *w, bool is_recheck)
{
	w->search = xcalloc(1, sizeof *w->search);
	*w->search = (struct agent_search){ .watch = w,
		                            .group = w->group,
		                            .definitions = definitions_get(),
		                            .after_report = w->has_report,
		                            .is_recheck = is_recheck,
		                            .input = launch_input_dup(&w->input) };
	job_spawn(run_search, on_searched, w->search);
	if (w->is_first_search)
		definitions_refresh(NULL, NULL);
}

static void search_if_due(void *context)
{
	struct agent_watch *w = context;
	int left_ms = w->is_first_search ? 0 : clock_left_ms(w->searched_ms + w->gap_ms);

	if (!w->wants_search || w->search)
		return;
	if (left_ms) {
		timer_start(&w->timer, left_ms);
		return;
	}
	w->wants_search = false;
	w->searched_ms = clock_now_ms();
	w->gap_ms = backoff_next_ms(w->gap_ms, GAP_MIN_MS, GAP_MAX_MS);
	start_search(w, false);
}

/* Output can forge the mark that ends a command, but not a key press. So until someone presses
 * Enter, the command that kolu ran counts as running. */
static void track_commands(struct agent_watch *w, const struct store *store, struct bytes image,
                           const struct screen_head *head)
{
	struct launch_input *in = &w->input, before = *in;

	command_report_update(&in->typed, store, image, head);
	in->request_is_running =
	        !in->request.has_shell || !store->line.entered_ms ||
	        head->metadata[SCREEN_MARK_FINISHED].offset <= in->request.after_offset;
	w->wants_recheck |= w->instance && !w->launch_is_final && marks_have_moved(&before, in);
}

static bool is_shell(pid_t pid)
{
	struct process_stat stat;

	return process_stat(pid, &stat) == 0 && word_in(stat.name, CMDLINE_SHELLS);
}

static void read_marks(struct agent_watch *w, struct process root, const struct store *store)
{
	AUTO(store_copy_free) struct store_copy copy = { 0 };
	uint64_t generation = store->generation;
	struct screen_head head;
	struct osc7501_status status;

	if (generation == w->generation || store_read_metadata(store, &copy, &head) < 0)
		return;
	const struct screen_metadata *metadata = head.metadata;
	struct bytes reports = screen_metadata_text(buf_bytes(&copy.image), &head, SCREEN_STATUS);
	uint64_t prompt = metadata[SCREEN_MARK_PROMPT].offset,
	         command = metadata[SCREEN_COMMAND_LINE].offset;
	bool takes_pastes = head.modes & SCREEN_BRACKETED_PASTE;

	w->generation = generation;
	track_commands(w, store, buf_bytes(&copy.image), &head);
	if (metadata[SCREEN_TITLE].offset != w->title_offset || takes_pastes != w->takes_pastes)
		w->gap_ms = MIN(w->gap_ms, GAP_MIN_MS);
	w->title_offset = metadata[SCREEN_TITLE].offset;
	w->takes_pastes = takes_pastes;
	/* Other programs send prompt marks too, so the root process must be a shell. */
	w->at_prompt = w->group == root.pid && prompt > metadata[SCREEN_MARK_OUTPUT].offset &&
	               prompt > metadata[SCREEN_STATUS].offset && is_shell(root.pid);
	uint64_t boundary = w->at_prompt ? prompt : command;
	if (boundary > w->start.offset)
		output_start_set(&w->start, boundary, reports, store);
	/* A command may have taken the foreground and written output since the group was read. */
	w->latest.offset = w->group == root.pid && command > prompt ? command : copy.offset;
	w->latest.stale.len = 0;
	buf_add(&w->latest.stale, reports.ptr, reports.len);

	osc7501_parse(reports, buf_bytes(&w->start.stale), &status);
	bool has_report = metadata[SCREEN_STATUS].offset > w->start.offset && status.report.state;
	const struct agent_instance *inst = foreground(w);
	const struct definition *reporter = definitions_find_app(status.app);
	bool other_app = inst && !inst->definition && inst->published && reporter &&
	                 !streq(reporter->kind, inst->agent.kind);
	if (inst && !inst->definition && (!has_report || other_app))
		drop_instance(w);
	if (!foreground(w)) {
		w->wants_search = true;
		w->is_first_search |= has_report && (!w->has_report || other_app);
	}
	w->has_report = has_report;
}

/* An agent whose definition has changed is found again, as it would be by a new padi. */
static void follow_definitions(struct agent_watch *w)
{
	const struct agent_instance *inst = w->instance;
	bool has_changed = w->definitions && w->definitions != definitions_get();

	w->definitions = definitions_get();
	if (!has_changed)
		return;
	if (inst && inst->definition &&
	    agent_command_parse(&inst->agent.argv, NULL).definition != inst->definition) {
		agent_watch_recall(w, inst->agent.process, inst->agent.session_id);
		w->saw_start = false;
		drop_instance(w);
	}
	w->wants_search = w->is_first_search = true;
	if (foreground(w) && !foreground(w)->definition && !w->search)
		start_search(w, false);
}

void agent_watch_poll(struct agent_watch *w, struct process root, pid_t group,
                      const struct store *store)
{
	w->input.root = root;
	if (group != w->group) {
		w->group = group;
		on_new_program(w);
	}
	read_marks(w, root, store);
	follow_definitions(w);
	w->has_polled |= group != 0;
	w->saw_start |= !store->ring.head;

	struct agent_instance *inst = foreground(w);
	if (inst || w->at_prompt || !group)
		w->wants_search = w->is_first_search = false;
	search_if_due(w);
	if (!inst)
		return;
	agent_instance_poll(inst, store);
	if (!w->launch_is_final && inst->agent.ready)
		w->launch_is_final = w->wants_recheck = true;
	if (w->wants_recheck && !w->search) {
		w->wants_recheck = false;
		start_search(w, true);
	}
}

struct agent_watch *agent_watch_new(loop_fn *schedule, void *context)
{
	struct agent_watch *w = xcalloc(1, sizeof *w);

	*w = (struct agent_watch){ .generation = UINT64_MAX,
		                   .timer = { .fn = search_if_due, .context = w },
		                   .pidfd = -1,
		                   .schedule = schedule,
		                   .context = context };
	return w;
}

void agent_watch_recall(struct agent_watch *w, struct process process, const char *session_id)
{
	w->recalled = process;
	TEXT_SET_LINE(w->recalled_id, session_id ? session_id : "");
}

void agent_watch_expect(struct agent_watch *w, struct launch_request *request)
{
	launch_request_free(&w->input.request);
	w->input.request = *request;
	w->input.request_is_running = true;
	w->generation = UINT64_MAX;
	*request = (struct launch_request){ 0 };
}

void agent_watch_free(struct agent_watch *w)
{
	if (!w)
		return;
	if (w->search)
		w->search->watch = NULL;
	drop_instance(w);
	timer_free(&w->timer);
	launch_input_free(&w->input);
	buf_free(&w->start.stale);
	buf_free(&w->latest.stale);
	free(w);
}

const struct agent *agent_watch_get(const struct agent_watch *w)
{
	return published(w) ? &w->instance->agent : NULL;
}

const struct launch *agent_watch_launch(const struct agent_watch *w)
{
	return published(w) && w->launch.argv.count ? &w->launch : NULL;
}

bool agent_watch_is_pending(const struct agent_watch *w)
{
	return w && (foreground(w) ? !w->instance->published : w->is_first_search);
}

bool agent_watch_is_in_background(const struct agent_watch *w)
{
	return w && w->instance && !foreground(w);
}

void agent_watch_refresh(struct agent_watch *w)
{
	if (foreground(w))
		agent_instance_refresh(w->instance);
}

bool agent_watch_is_refreshing(const struct agent_watch *w)
{
	return foreground(w) && agent_instance_is_refreshing(w->instance);
}

bool agent_watch_needs_interrupt(const struct agent_watch *w)
{
	const struct agent_instance *inst = published(w);

	if (!inst || !inst->definition || !inst->definition->has_daemon)
		return false;
	enum agent_state state =
	        inst->definition->app ? inst->evidence.status.report.state : inst->decision.state;
	return agent_state_is_working(state) || state == AGENT_AWAITING_USER;
}

bool agent_watch_wants_screen(const struct agent_watch *w)
{
	return foreground(w) && agent_instance_wants_screen(w->instance);
}

void agent_watch_describe(const struct agent_watch *w, struct pack *out)
{
	if (published(w))
		agent_instance_describe(w->instance, out);
	else
		pack_nil(out, "agent");
}

void agent_watch_explain(const struct agent_watch *w, struct pack *out)
{
	agent_watch_describe(w, out);
	if (published(w)) {
		AUTO(strv_free)
		struct strv argv =
		        secret_filter_hide(&w->instance->agent.argv, &(struct strv){ 0 });

		agent_instance_explain(w->instance, &argv, out);
		return;
	}
	pack_str(out, "reason",
	         !w                          ? "the terminal is not active"
	         : agent_watch_is_pending(w) ? "its processes are still being read"
	         : w->instance               ? "its agent is stopped, or in the background"
	         : w->at_prompt              ? "the shell is at its prompt"
	                                     : "no process in the foreground is a known agent, or "
	                                       "has reported by OSC 7501");
	pack_list(out, "evidence");
	pack_end(out);
}

struct box_report agent_watch_read_box(const struct agent_watch *w, const struct store *store)
{
	const struct definition *a =
	        published(w) ? definitions_find(w->instance->agent.kind) : NULL;

	/* An agent reports that it is blocked before it draws the dialog. */
	if (!a || w->instance->decision.state == AGENT_AWAITING_USER ||
	    w->instance->agent.about_to_ask)
		return (struct box_report){ .box = AGENT_BOX_UNKNOWN };
	return screen_evidence_box(a, store);
}

enum agent_box agent_watch_box(const struct agent_watch *w, const struct store *store)
{
	return agent_watch_read_box(w, store).box;
}

void agent_watch_set_total_tokens(struct agent_watch *w, int64_t tokens)
{
	if (foreground(w))
		w->instance->total_tokens = tokens;
}

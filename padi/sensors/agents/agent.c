/* Which agent, if any, has the terminal's foreground. */
#include "padi/sensors/agents/agent.h"

#include "padi/base/command_line.h"
#include "padi/base/job.h"
#include "padi/base/text.h"
#include "padi/sensors/agents/describe.h"
#include "padi/sensors/launcher/examine.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/rate.h"
#include "proto/store/reader.h"

/* A new group is searched again after each of these, as it may not have reached its exec. */
static const int RETRIES_MS[] = { 30, 120, 400 };
/* After those, output brings a search ever more rarely, unless it sets a title or paste mode. */
enum { GAP_MIN_MS = 250, GAP_MAX_MS = 8000 };

struct search {
	struct agent_watch *watch; /* NULL once that is freed */
	pid_t group;
	bool after_report, is_revision;
	struct identity found;
	struct examination examination;
	struct launch launch;
};

struct agent_watch {
	pid_t group;
	bool looked, witnessed; /* the present occupant came after the first look */
	bool reported, at_prompt;
	uint64_t generation;
	struct floor floor;  /* for whatever is found next */
	struct floor latest; /* all that had been said at the last look */

	struct search *search;
	bool wanted, first; /* a search is; it will be the first for this group or report */
	bool takes_pastes;
	unsigned retries;
	int64_t searched_ms, gap_ms;
	uint64_t title_offset;
	struct timer timer;

	/* It is kept while it is stopped or in the background, but not shown. */
	struct subject *subject;
	int pidfd;
	struct io_event exit;

	/* How the subject was started. Its shell's marks may reach the store late, and its launcher
	 * may not have got as far as the sandbox. So it is examined again on each mark, and a last
	 * time once it is ready; by then it may have been given work, and so have a reason to
	 * mislead. */
	struct examination examination;
	struct launch launch;
	bool launch_is_final, wants_examining;

	struct process recalled;
	char recalled_id[NAME_SIZE];

	loop_fn *stirred;
	void *context;
};

static struct subject *foreground(const struct agent_watch *w)
{
	return w && w->subject && w->subject->group == w->group ? w->subject : NULL;
}

static const struct subject *shown(const struct agent_watch *w)
{
	const struct subject *s = foreground(w);

	return s && s->published ? s : NULL;
}

static void drop_subject(struct agent_watch *w)
{
	subject_free(w->subject);
	w->subject = NULL;
	launch_free(&w->launch);
	w->wants_examining = false;
	io_event_free(&w->exit);
	closep(&w->pidfd);
}

/* A new occupant: nothing that was said so far is its own. */
static void turn_over(struct agent_watch *w)
{
	if (w->latest.offset > w->floor.offset)
		floor_copy(&w->floor, &w->latest);
	w->witnessed = w->looked;
	w->generation = UINT64_MAX;
	w->reported = false;
	w->wanted = w->first = true;
	w->retries = 0;
}

static void on_exit_seen(void *context)
{
	struct agent_watch *w = context;

	if (foreground(w))
		turn_over(w);
	drop_subject(w);
	w->stirred(w->context);
}

static void take_launch(struct agent_watch *w, struct search *s, bool is_revision)
{
	s->launch.revision = is_revision ? w->launch.revision + 1 : 0;
	launch_free(&w->launch);
	w->launch = s->launch;
	s->launch = (struct launch){ 0 };
	w->examination.confined = s->examination.confined;
}

static bool marks_have_moved(const struct examination *before, const struct examination *now)
{
	return before->typed.offset != now->typed.offset ||
	       before->request_is_running != now->request_is_running;
}

static void adopt(struct agent_watch *w, struct search *s)
{
	struct identity *who = &s->found;
	AUTO(closep) int pidfd = process_open(who->process);

	if (pidfd < 0)
		return;
	drop_subject(w);
	w->pidfd = fd_take(&pidfd);
	io_event_start(&w->exit, w->pidfd, EV_READ, on_exit_seen, w);
	if (*w->recalled_id && w->recalled.pid == who->process.pid &&
	    w->recalled.start_ticks == who->process.start_ticks) {
		LINE_SET(who->call.conversation, w->recalled_id);
		who->call.recalled = true;
	}
	take_launch(w, s, false);
	w->launch_is_final = !w->witnessed || !who->call.adapter;
	w->wants_examining =
	        who->call.adapter && marks_have_moved(&s->examination, &w->examination);
	w->subject = subject_new(who, w->group, &w->floor, w->witnessed, w->stirred, w->context);
}

static int search_aside(void *context, struct error *err UNUSED)
{
	struct search *s = context;

	identify(s->group, &s->found);
	if (s->found.call.adapter)
		examine(&s->examination, &s->found, &s->launch);
	return 0;
}

static void conclude(struct agent_watch *w, struct search *s)
{
	const struct subject *present = foreground(w);

	w->first &= w->wanted;
	if (s->found.call.adapter ? !present || !present->adapter
	                          : !present && s->after_report && w->reported)
		adopt(w, s);
	else if (s->is_revision && present && s->found.call.adapter == present->adapter &&
	         s->found.process.pid == present->agent.process.pid &&
	         (!s->launch.is_retitled || w->launch.is_retitled))
		take_launch(w, s, true);
	if (!foreground(w) && !w->wanted && w->retries < COUNT(RETRIES_MS)) {
		w->wanted = true;
		w->gap_ms = RETRIES_MS[w->retries++];
	}
}

static void search_if_due(void *context);

static void on_searched(void *context, const struct error *err UNUSED)
{
	struct search *s = context;
	struct agent_watch *w = s->watch;

	if (w) {
		bool awaited = w->first;

		w->search = NULL;
		if (s->group == w->group)
			conclude(w, s);
		if (awaited || foreground(w))
			w->stirred(w->context);
		else
			search_if_due(w);
	}
	identity_free(&s->found);
	examination_free(&s->examination);
	launch_free(&s->launch);
	free(s);
}

static void start_search(struct agent_watch *w, bool is_revision)
{
	w->search = xcalloc(1, sizeof *w->search);
	*w->search = (struct search){ .watch = w,
		                      .group = w->group,
		                      .after_report = w->reported,
		                      .is_revision = is_revision,
		                      .examination = examination_dup(&w->examination) };
	job_spawn(search_aside, on_searched, w->search);
}

static void search_if_due(void *context)
{
	struct agent_watch *w = context;
	int left_ms = w->first ? 0 : clock_left_ms(w->searched_ms + w->gap_ms);

	if (!w->wanted || w->search)
		return;
	if (left_ms) {
		timer_start(&w->timer, left_ms);
		return;
	}
	w->wanted = false;
	w->searched_ms = clock_now_ms();
	w->gap_ms = backoff_next_ms(w->gap_ms, GAP_MIN_MS, GAP_MAX_MS);
	start_search(w, false);
}

static void examine_if_due(struct agent_watch *w, const struct subject *s)
{
	if (!w->launch_is_final && s->agent.ready)
		w->launch_is_final = w->wants_examining = true;
	if (!w->wants_examining || w->search)
		return;
	w->wants_examining = false;
	start_search(w, true);
}

/* Output can forge the end of a command, but not a key: with no Enter, nothing else was typed. */
static void follow_commands(struct agent_watch *w, const struct store *store, struct bytes image,
                            const struct screen_head *head)
{
	struct examination *e = &w->examination, before = *e;

	typed_follow(&e->typed, store, image, head);
	e->request_is_running = !e->request.has_shell || !store->line.entered_ms ||
	                        head->said[SCREEN_MARK_FINISHED].offset <= e->request.after_offset;
	w->wants_examining |= w->subject && !w->launch_is_final && marks_have_moved(&before, e);
}

static bool is_shell(pid_t pid)
{
	struct process_stat stat;

	return process_stat(pid, &stat) == 0 && word_in(stat.name, COMMAND_SHELLS);
}

static void read_said(struct agent_watch *w, struct process root, const struct store *store)
{
	AUTO(store_copy_free) struct store_copy copy = { 0 };
	uint64_t generation = store->generation;
	struct screen_head head;
	struct status status;

	if (generation == w->generation || store_read_said(store, &copy, &head) < 0)
		return;
	const struct screen_said *said = head.said;
	struct bytes reports = screen_said_text(buf_bytes(&copy.image), &head, SCREEN_STATUS);
	uint64_t prompt = said[SCREEN_MARK_PROMPT].offset,
	         command = said[SCREEN_COMMAND_LINE].offset;

	bool takes_pastes = head.modes & SCREEN_BRACKETED_PASTE;

	w->generation = generation;
	follow_commands(w, store, buf_bytes(&copy.image), &head);
	if (said[SCREEN_TITLE].offset != w->title_offset || takes_pastes != w->takes_pastes)
		w->gap_ms = MIN(w->gap_ms, GAP_MIN_MS);
	w->title_offset = said[SCREEN_TITLE].offset;
	w->takes_pastes = takes_pastes;
	/* Programs mark prompts of their own too, but only a shell tells its command line. */
	w->at_prompt = w->group == root.pid && prompt > said[SCREEN_MARK_OUTPUT].offset &&
	               prompt > said[SCREEN_STATUS].offset && is_shell(root.pid);
	uint64_t boundary = w->at_prompt ? prompt : command;
	if (boundary > w->floor.offset) {
		w->floor.offset = boundary;
		floor_sift(&w->floor, reports, store);
	}
	/* A command may have taken the foreground, and spoken, since the group was read. */
	w->latest.offset = w->group == root.pid && command > prompt ? command : copy.offset;
	w->latest.reports.len = 0;
	buf_add(&w->latest.reports, reports.ptr, reports.len);

	status_read(reports, buf_bytes(&w->floor.reports), &status);
	bool reported = said[SCREEN_STATUS].offset > w->floor.offset && status.sign.state;
	const struct subject *s = foreground(w);
	bool other_app = s && !s->adapter && s->published && adapter_of_kind(status.app) &&
	                 !streq(status.app, s->agent.kind);
	if (s && !s->adapter && (!reported || other_app))
		drop_subject(w);
	if (!foreground(w)) {
		w->wanted = true;
		w->first |= reported && (!w->reported || other_app);
	}
	w->reported = reported;
}

void agent_watch_look(struct agent_watch *w, struct process root, pid_t group,
                      const struct store *store)
{
	w->examination.root = root;
	if (group != w->group) {
		w->group = group;
		turn_over(w);
	}
	read_said(w, root, store);
	w->looked |= group != 0;
	w->witnessed |= !store->ring.head;

	struct subject *s = foreground(w);
	if (s || w->at_prompt || !group)
		w->wanted = w->first = false;
	search_if_due(w);
	if (!s)
		return;
	subject_look(s, store);
	examine_if_due(w, s);
}

struct agent_watch *agent_watch_new(loop_fn *stirred, void *context)
{
	struct agent_watch *w = xcalloc(1, sizeof *w);

	*w = (struct agent_watch){
		.generation = UINT64_MAX, .pidfd = -1, .stirred = stirred, .context = context
	};
	timer_init(&w->timer, search_if_due, w);
	return w;
}

void agent_watch_recall(struct agent_watch *w, struct process process, const char *session_id)
{
	w->recalled = process;
	LINE_SET(w->recalled_id, session_id ? session_id : "");
}

void agent_watch_expect(struct agent_watch *w, struct launch_request *request)
{
	launch_request_free(&w->examination.request);
	w->examination.request = *request;
	w->examination.request_is_running = true;
	w->generation = UINT64_MAX;
	*request = (struct launch_request){ 0 };
}

void agent_watch_free(struct agent_watch *w)
{
	if (!w)
		return;
	if (w->search)
		w->search->watch = NULL;
	drop_subject(w);
	timer_free(&w->timer);
	examination_free(&w->examination);
	buf_free(&w->floor.reports);
	buf_free(&w->latest.reports);
	free(w);
}

const struct agent *agent_watch_get(const struct agent_watch *w)
{
	return shown(w) ? &w->subject->agent : NULL;
}

const struct launch *agent_watch_launch(const struct agent_watch *w)
{
	return shown(w) && w->launch.argv.count ? &w->launch : NULL;
}

bool agent_watch_is_pending(const struct agent_watch *w)
{
	return w && (foreground(w) ? !w->subject->published : w->first);
}

void agent_watch_refresh(struct agent_watch *w)
{
	if (foreground(w))
		subject_refresh(w->subject);
}

bool agent_watch_is_refreshing(const struct agent_watch *w)
{
	return foreground(w) && subject_is_refreshing(w->subject);
}

bool agent_watch_needs_interrupt(const struct agent_watch *w)
{
	const struct subject *s = shown(w);

	if (!s || !s->adapter || !s->adapter->has_daemon)
		return false;
	enum agent_state reported = s->witness.evidence.status.sign.state;
	return state_is_working(reported) || reported == AGENT_AWAITING_USER;
}

bool agent_watch_wants_screen(const struct agent_watch *w)
{
	return foreground(w) && subject_wants_screen(w->subject);
}

void agent_describe(const struct agent_watch *w, struct pack *out)
{
	if (shown(w))
		subject_describe(w->subject, out);
	else
		pack_nil(out, "agent");
}

void agent_explain(const struct agent_watch *w, struct pack *out)
{
	agent_describe(w, out);
	if (shown(w)) {
		subject_explain(w->subject, out);
		return;
	}
	pack_str(out, "reason",
	         !w                          ? "the terminal is not active"
	         : agent_watch_is_pending(w) ? "its processes are still being read"
	         : w->subject                ? "its agent is stopped, or in the background"
	         : w->at_prompt              ? "the shell is at its prompt"
	                                     : "no process in the foreground is a known agent, or "
	                                       "has reported by OSC 7501");
	pack_list(out, "evidence");
	pack_end(out);
}

enum agent_box agent_watch_box(const struct agent_watch *w, const struct store *store)
{
	const struct adapter *a = shown(w) ? adapter_of_kind(w->subject->agent.kind) : NULL;

	/* It says that it is blocked before it draws the dialog. */
	if (!a || w->subject->verdict.state == AGENT_AWAITING_USER ||
	    w->subject->agent.about_to_ask)
		return AGENT_BOX_UNKNOWN;
	return screen_evidence_box(a, store);
}

void agent_watch_reply(struct agent_watch *w, int64_t prompted_at, agent_replied *done,
                       void *context)
{
	reader_reply(shown(w) ? w->subject->reader : NULL, prompted_at, done, context);
}

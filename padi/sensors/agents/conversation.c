#include "padi/sensors/agents/conversation.h"

#include <unistd.h>

#include "padi/sensors/agents/transcript_pairing.h"
#include "padi/sensors/agents/transcript_rules.h"
#include "proto/lib/clock.h"

enum {
	LATE_FILE_MS = 10000, /* how long after a turn's start its transcript may be created */
	RESUMABLE_MAX = 16,   /* how many old conversations are compared with the screen */
	PID_FILES_MAX = 64,   /* how many of the newest are searched for the process's */
	MTIME_SLACK_MS = 50,  /* a file's time is from a coarse clock */
};

/* No watch tells of a new file in just any folder, so one that is due is looked for again. */
static void poll_if_unwatched(struct agent_files *af, const char *pattern)
{
	af->watches.incomplete |=
	        strchr(pattern, '*') && turn_start_age_ms(af->input.turn) < LATE_FILE_MS;
}

/* The pairing must not return to the conversation that the agent has left, whose text may still be
 * on the screen. Returns false for an id that is not valid. */
static bool select_as_named(struct agent_files *af, const char *id, const char *reason)
{
	int64_t last_prompt_at =
	        streq(id, af->transcript.facts.id) ? 0 : af->transcript.facts.prompt_at;

	if (!transcript_select(&af->transcript, id))
		return false;
	af->left_prompt_at = MAX(af->left_prompt_at, last_prompt_at);
	af->named_at = clock_epoch_ms();
	af->reason = reason;
	return true;
}

/* A killed process leaves its file behind, and its pid may be reused. */
static bool is_own_pid_file(const struct agent_files *af, const char *file, const json_t *content)
{
	const struct json_path *path = &af->proc.cli.definition->pid_file.start_ticks;
	AUTO(freep) char *ticks = path->count ? transcript_rules_text(path, content, 0) : NULL;

	return ticks && *ticks ? strtoull(ticks, NULL, 10) == af->proc.inner.start_ticks
	                       : agent_files_mtime(file) + MTIME_SLACK_MS >= af->proc.started_at;
}

/* Select the conversation that the file names, and return the file's content, or NULL. A file that
 * is rewritten in place may be empty for a moment. The last values are then kept. */
static json_t *read_pid_file(struct agent_files *af)
{
	const struct file_rules *rules = &af->proc.cli.definition->pid_file;
	AUTO(agent_path_free) struct agent_path path = agent_files_path(af, rules->path);
	struct agent_path_values values = { .pid = af->proc.namespace_pid };

	if (!path.folder)
		return NULL;
	AUTO(freep) char *pattern = agent_path_fill(&path, values);

	agent_files_watch(af, pattern);
	AUTO(strv_free) struct strv files = agent_path_glob(&path, values);

	agent_files_sort_newest_first(&files);
	for (size_t i = 0; i < MIN(files.count, PID_FILES_MAX); i++) {
		const char *file = files.items[i];

		if (!i && !streq(file, pattern)) /* it may be empty just now */
			agent_files_watch(af, file);
		json_auto_t *content = jsonl_whole(file);
		AUTO(freep)
		char *id = rules->id.count ? transcript_rules_text(&rules->id, content, values.pid)
		                           : agent_path_id(&path, file);

		if (!is_own_pid_file(af, file, content) ||
		    (id && (!*id || (!streq(id, af->named_id) &&
		                     !select_as_named(af, id, "its process's file names it")))))
			continue;
		TEXT_SET_LINE(af->named_id, id ? id : "");
		if (i)
			agent_files_watch(af, file);
		return json_incref(content);
	}
	poll_if_unwatched(af, pattern);
	return NULL;
}

/* An agent also clears its report as it ends, which is no new conversation. So a clear counts only
 * once the agent is at its input box again, after somebody has acted. */
static void follow_report(struct agent_files *af)
{
	const struct reported_conversation *reported = &af->input.reported;

	if (reported->revision == af->reported_revision ||
	    (!*reported->id && !af->input.window.since_at))
		return;
	af->reported_revision = reported->revision;
	if (*reported->id) {
		select_as_named(af, reported->id, "its OSC 7577 report names it");
	} else if (af->transcript.facts.prompted) {
		transcript_pairing_leave(af);
		af->transcript.facts.is_new = true;
	}
}

/* A long or moved directory may break the rule for a project's folder, so all are searched. */
static void find_transcript(struct agent_files *af, const struct agent_path *path)
{
	struct transcript *t = &af->transcript;
	struct agent_path_values values = { t->facts.id, af->proc.directory,
		                            af->proc.namespace_pid };
	AUTO(freep) char *expected = agent_path_fill(path, values);
	AUTO(strv_free) struct strv found = { 0 };

	values.directory = NULL;
	if (access(expected, F_OK) < 0)
		found = agent_path_glob(path, values);
	agent_files_sort_newest_first(&found);
	text_set(&t->path, found.count ? found.items[0] : expected);
	if (!found.count)
		poll_if_unwatched(af, expected);
}

static bool select_file(const struct definition *definition, const struct agent_path *path,
                        const char *file, struct transcript *out)
{
	json_auto_t *first = definition->transcript.id.count ? jsonl_first(file) : NULL;
	AUTO(freep)
	char *id = definition->transcript.id.count
	                   ? transcript_rules_text(&definition->transcript.id, first, 0)
	                   : agent_path_id(path, file);

	return id && transcript_select_file(out, id, file);
}

static struct strv list_transcripts(const struct agent_files *af, const struct agent_path *path,
                                    const char *id)
{
	struct strv files = agent_path_glob(
	        path, (struct agent_path_values){ .id = id, .pid = af->proc.namespace_pid });

	agent_files_sort_newest_first(&files);
	return files;
}

static void select_named(struct agent_files *af, const struct agent_path *path)
{
	const char *id = af->proc.cli.conversation;
	AUTO(transcript_free) struct transcript t = { 0 };

	if (!transcript_select(&t, id))
		return;
	AUTO(strv_free) struct strv files = list_transcripts(af, path, id);

	for (size_t i = 0; i < files.count; i++) {
		if (select_file(af->proc.cli.definition, path, files.items[i], &t) &&
		    streq(t.facts.id, id)) {
			transcript_move(&af->transcript, &t);
			af->reason = agent_files_named_reason(af);
			return;
		}
	}
}

static void follow_transcript(struct agent_files *af)
{
	struct transcript *t = &af->transcript;
	AUTO(freep) char *last_row = transcript_rules_last_row_path(af->proc.cli.definition, t);

	agent_files_watch(af, t->path);
	if (last_row)
		agent_files_watch(af, last_row);
	t->is_candidate = false;
	transcript_rules_follow(af->proc.cli.definition, t);
	if (!agent_files_is_recent(af, t->path)) /* an earlier process may have worked elsewhere */
		text_set(&t->directory, NULL);
}

/* An agent need not write to a conversation that it resumes. So if the screen may show another one
 * than before, the latest few are compared with it too. */
static void pair(struct agent_files *af, const struct agent_path *path)
{
	AUTO(transcript_pairing_free) struct transcript_pairing p = { 0 };

	/* The agent has itself said where the latest action has led. */
	if (af->named_at >= af->input.window.acted_at)
		af->input.window = (struct switch_window){ 0 };
	if (!transcript_pairing_start(&p, af))
		return;
	AUTO(strv_free) struct strv files = list_transcripts(af, path, NULL);
	bool may_resume = p.may_switch && !p.current_is_shown && !af->input.shows_new &&
	                  (af->proc.cli.resumes || !af->input.window.is_start);

	for (size_t i = 0; i < files.count; i++) {
		AUTO(transcript_free) struct transcript t = { 0 };

		if (!(may_resume && i < RESUMABLE_MAX) &&
		    !agent_files_is_recent(af, files.items[i]))
			break;
		if (!select_file(af->proc.cli.definition, path, files.items[i], &t) ||
		    !transcript_pairing_wants(&p, t.facts.id))
			continue;
		t.is_candidate = true;
		transcript_rules_follow(af->proc.cli.definition, &t);
		t.opened_at = agent_files_mtime(t.path);
		transcript_pairing_offer(&p, &t);
	}
	if (transcript_pairing_decide(&p))
		follow_transcript(af);
}

/* For `explain`: whoever writes a definition needs to know where its paths lead. */
static void note_search(struct agent_files *af)
{
	const struct definition *definition = af->proc.cli.definition;
	AUTO(agent_path_free)
	struct agent_path path =
	        agent_files_path(af, definition->pid_file.path ? definition->pid_file.path
	                                                       : definition->transcript.path);

	free(af->searched);
	af->searched = path.folder ? agent_path_fill(&path,
	                                             (struct agent_path_values){
	                                                     .pid = af->proc.namespace_pid })
	                           : NULL;
}

void conversation_read(struct agent_files *af)
{
	const struct definition *definition = af->proc.cli.definition;
	AUTO(agent_path_free)
	struct agent_path path = agent_files_path(af, definition->transcript.path);
	struct transcript *t = &af->transcript;

	if (!definition->needs_pairing &&
	    definition->pid_file.path) /* that file is the better source */
		af->input.reported = (struct reported_conversation){ 0 };
	follow_report(af);
	json_auto_t *pid_file = read_pid_file(af);

	if (path.folder && definition->needs_pairing && !*t->facts.id)
		select_named(af, &path);
	else if (!path.folder && !*t->facts.id && transcript_select(t, af->proc.cli.conversation))
		af->reason = agent_files_named_reason(af);
	else if (path.folder && *t->facts.id && (!t->path || access(t->path, F_OK) < 0))
		find_transcript(af, &path);
	if (!*t->facts.id)
		note_search(af);
	if (t->path)
		follow_transcript(af);
	if (path.folder && definition->needs_pairing && !af->input.reported.revision)
		pair(af, &path);
	/* A state that an earlier process has left in the transcript is not this one's. */
	if (t->facts.report_at < af->proc.started_at &&
	    row_rules_have(&definition->transcript.rules, ACTION_STATE, NULL)) {
		t->facts.report = (struct state_report){ 0 };
		t->facts.in_dialog = false;
	}
	if (pid_file)
		transcript_rules_read_pid_file(definition, pid_file, af->proc.namespace_pid, t);
	/* With no transcript to say otherwise, a conversation that the agent names can be resumed.
	 */
	t->facts.prompted |= *t->facts.id && (!definition->transcript.path ||
	                                      streq(t->facts.id, af->input.reported.id));
}

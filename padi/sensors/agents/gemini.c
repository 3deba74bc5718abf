/* The adapter for Gemini CLI, which shows its state in its title, and keeps a file for each
 * conversation under tmp/PROJECT/. */
#include <limits.h>

#include "padi/base/text.h"
#include "padi/sensors/agents/transcript_pairing.h"
#include "proto/lib/file.h"

enum { SHORT_ID_LEN = 8, FOOTER_ROWS = 4, STATUS_ROWS = 12 };

static void read_model_row(struct transcript *t, const json_t *row, const char *text, int64_t at)
{
	const json_t *calls = json_get(row, "toolCalls");

	if (json_get(row, "model"))
		TEXT_SET_LINE(t->facts.model, json_get_text(row, "model"));
	if (json_get(row, "tokens.input"))
		t->facts.tokens = json_get_count(row, "tokens.input");
	if (json_get(row, "tokens"))
		transcript_usage(t, json_get_text(row, "id"),
		                 MAX(json_get_count(row, "tokens.total"), t->facts.tokens));
	transcript_reply(t, at, text);
	/* If the model then calls a tool, this row is written again with the call. */
	if (!json_array_size(calls) && *text)
		transcript_end(t, at, OUTCOME_DONE);
	for (size_t i = 0; i < json_array_size(calls); i++) {
		const json_t *call = json_array_get(calls, i);

		transcript_tool_call(t, at, json_get_text(call, "name"), json_get(call, "args"));
		if (!word_in(json_get_text(call, "status"), "success error cancelled"))
			break;
		transcript_tool_result(t, MAX(at, json_get_time(call, "timestamp")));
	}
}

/* A resume writes the conversation's id again, and then a row with the time. */
static void read_times(struct transcript *t, const json_t *row)
{
	int64_t updated_at = json_get_time(row, "$set.lastUpdated");

	if (json_get(row, "startTime"))
		t->opened_at = json_get_time(row, "startTime");
	if (json_get(row, "$set.sessionId")) {
		t->reopenings++;
		t->is_reopening = true;
	}
	if (t->is_reopening && updated_at) {
		t->opened_at = updated_at;
		t->is_reopening = false;
	}
	t->updated_at = MAX(t->updated_at, updated_at);
}

static void read_row(struct transcript *t, const json_t *row)
{
	const char *type = json_get_text(row, "type");
	int64_t at = json_get_time(row, "timestamp");
	AUTO(freep) char *text = transcript_content_text(json_get(row, "content"));

	if (streq(type, "user") && starts_with(text, "System: Potential loop detected")) {
		transcript_tool_result(
		        t, at); /* Gemini CLI's own words, with which the turn goes on */
	} else if (streq(type, "user") && *text && !starts_with(text, "<session_context>")) {
		if (!t->facts.prompted && t->opened_at) /* else the start was skipped */
			TEXT_SET_LINE(t->first_prompt, json_get_text(row, "id"));
		char *attached = strstr(text, "\n--- Content from referenced files ---");

		while (attached && attached > text && attached[-1] == '\n')
			attached--;
		if (attached)
			*attached = 0;
		transcript_prompt(t, at, text);
	} else if (*t->first_prompt && json_get_is(row, "$rewindTo", t->first_prompt)) {
		t->facts.prompted = false;
		t->facts.is_new = true;
	} else if (streq(type, "gemini")) {
		read_model_row(t, row, text, at);
	} else if (streq(type, "error")) {
		bool is_new = t->facts.is_new; /* a first prompt that fails is taken back */

		transcript_fail(t, at, text, 0);
		t->facts.is_new = is_new;
		t->facts.prompted &= !is_new;
	} else if (streq(type, "info") && starts_with(text, "Request cancelled")) {
		t->facts.in_turn = t->facts.prompted; /* a message before it looked like the end */
		transcript_end(t, at, OUTCOME_INTERRUPTED);
	} else if (json_get(row, "$set.summary")) {
		TEXT_SET_LINE(t->facts.name, json_get_text(row, "$set.summary"));
	}
	read_times(t, row);
}

/* Another Gemini CLI that starts in the same directory deletes a file that has had no prompt yet.
 * It is then written without its first row, and only its name has the start of its id. */
static bool select_file(struct transcript *t, const char *path)
{
	AUTO(json_decrefp) json_t *first = jsonl_first(path);
	const char *end = strrchr(path, '-') + 1;
	AUTO(freep) char *short_id = xstrndup(end, strcspn(end, "."));
	bool is_headless = json_get(first, "type") || json_get(first, "$set");

	return !json_get_is(first, "kind", "subagent") &&
	       transcript_select_file(t, is_headless ? short_id : json_get_text(first, "sessionId"),
	                              path);
}

static void pair(struct agent_files *af, const char *chats)
{
	AUTO(transcript_pairing_free) struct transcript_pairing p = { 0 };

	if (!transcript_pairing_start(&p, af))
		return;
	if (af->input.window.since_at) /* the files may be written after the screen changes */
		agent_files_watch(af, chats);
	AUTO(strv_free) struct strv paths = agent_files_glob(chats, "session-*.jsonl");

	for (size_t i = paths.count; i-- > 0;) {
		AUTO(transcript_free) struct transcript t = { 0 };
		const char *path = paths.items[i];
		bool is_likely =
		        p.is_unmatched
		                ? agent_files_is_recent(af, path)
		                : transcript_pairing_may_switch_to(&p, agent_files_mtime(path), "");

		if (is_likely && select_file(&t, path) &&
		    transcript_pairing_wants(&p, t.facts.id)) {
			transcript_follow(&t, read_row);
			transcript_pairing_offer(&p, &t);
		}
	}
	if (transcript_pairing_decide(&p)) {
		agent_files_watch(af, af->transcript.path);
		af->loaded = true;
	}
}

/* The folder of the project's conversations, or NULL if there is none yet. A project's folder has a
 * marker file that holds its directory. The caller frees. */
static char *find_chats(const struct agent_files *af)
{
	const char *current = af->transcript.path;

	if (current)
		return xstrndup(current, (size_t)(strrchr(current, '/') - current));
	AUTO(freep) char *home = agent_files_folder(af, "GEMINI_CLI_HOME", "");
	AUTO(strv_free) struct strv markers = agent_files_glob(home, ".gemini/tmp/*/.project_root");

	for (size_t i = markers.count; i-- > 0;) {
		AUTO(buf_free) struct buf root = { 0 };
		const char *path = markers.items[i];

		if (file_read(path, PATH_MAX, &root) == 0 &&
		    streq(buf_str(&root), af->proc.directory))
			return xasprintf("%.*s/chats", (int)(strrchr(path, '/') - path), path);
	}
	return NULL;
}

/* Gemini CLI says Ready, and accepts a prompt, before it has loaded the conversation to resume.
 * Such a prompt goes to an empty conversation, and the resume fails. So it counts as loading until
 * it has written the id to the file again. */
static void read_files(struct agent_files *af)
{
	AUTO(freep) char *chats = find_chats(af);
	const struct agent_invocation *cli = &af->proc.cli;
	struct transcript *t = &af->transcript;
	bool followed = t->path;
	unsigned reopenings = t->reopenings;

	if (chats && !t->path && strlen(cli->conversation) > SHORT_ID_LEN) {
		AUTO(freep) char *named = xasprintf("session-*-%.8s.jsonl", cli->conversation);
		AUTO(strv_free) struct strv paths = agent_files_glob(chats, named);

		/* A resume briefly makes a second file with the same id. The older one, which is
		 * chosen last, is the conversation. */
		for (size_t i = paths.count; i-- > 0;)
			if (select_file(t, paths.items[i]))
				af->reason = agent_files_named_reason(af);
	}
	if (t->path) {
		agent_files_watch(af, t->path);
		transcript_follow(t, read_row);
	}
	if (chats)
		pair(af, chats);
	/* If a resume finds nothing to tidy, no row with the time follows. */
	af->loaded |= (followed && t->reopenings > reopenings) ||
	              t->updated_at > af->proc.started_at ||
	              (t->is_reopening && agent_files_mtime(t->path) > af->proc.started_at);
	t->facts.is_unresumable = strlen(t->facts.id) == SHORT_ID_LEN;
	t->facts.loading = cli->resumes && !af->loaded;
}

static void read_title(const char *title, struct state_report *out)
{
	out->state = starts_with(title, "✦") || starts_with(title, "⏲") ? AGENT_THINKING
	             : starts_with(title, "✋")                          ? AGENT_AWAITING_USER
	             : starts_with(title, "◇")                          ? AGENT_WAITING
	                                                                : AGENT_UNKNOWN;
	out->implies_turn = out->state == AGENT_THINKING || out->state == AGENT_AWAITING_USER;
}

/* When its window loses the focus, Gemini CLI leaves the cursor below the footer. The cursor is
 * then taken to be at the start of the box. */
static enum agent_box find_box(const struct viewport *shown)
{
	struct viewport v = *shown;

	for (int y = v.cursor_y - 1; !v.cursor_x && y >= v.cursor_y - FOOTER_ROWS; y--) {
		uint32_t edge = viewport_code(&v, y, 0);

		if (edge == U'▀' || edge == U'─' || edge == U'╰') {
			v.cursor_y = y - 1;
			v.cursor_x = edge == U'╰' ? 4 : 3;
		}
	}
	return viewport_box(&v, " ! |│ ! ", " > | * |│ > |│ * ",
	                    "Type your message or @path/to/file");
}

/* The message follows a spinner, which is drawn with Braille patterns (U+28xx). */
static bool is_resuming(const struct viewport *v)
{
	for (int y = 0; y < v->rows; y++) {
		int x = viewport_skip(v, y, 0);

		if (viewport_code(v, y, x) >> 8 == 0x28 &&
		    viewport_has_at(v, y, x + 2, "Resuming session"))
			return true;
	}
	return false;
}

/* A retry follows the spinner. In a narrow window a hint is drawn over its first words. */
static void read_retry(const struct viewport *v, struct state_report *out)
{
	for (int last = viewport_last_row(v), y = last; y > last - STATUS_ROWS; y--) {
		if (viewport_row_has(v, y, "Cooling down... Retrying in "))
			TEXT_SET_LINE(out->retry, "Rate limit reached");
		else if (viewport_row_has(v, y, "Trying to reach ") &&
		         viewport_row_has(v, y, "(Attempt "))
			TEXT_SET_LINE(out->retry, "Trying to reach the model");
	}
}

static void read_conversation(struct transcript *t, int64_t started_at UNUSED)
{
	transcript_follow(t, read_row);
}

/* The title says Ready during the dialogs for trust and sign-in. An open dialog is a frame at the
 * very bottom, in place of the input box, that has a selected option. */
static void read_controls(const struct viewport *v, struct state_report *out)
{
	char heading[QUESTION_SIZE] = "";
	int y = viewport_last_row(v), x = viewport_skip(v, y, 0);
	bool has_selection = false;

	out->is_loading = is_resuming(v);
	out->background = viewport_footer_count(v, " Background process");
	read_retry(v, out);
	if (viewport_code(v, y, x) != U'╰')
		return;
	while (viewport_code(v, --y, x) == U'│') {
		has_selection |= viewport_code(v, y, viewport_skip(v, y, x + 1)) == U'●';
		if (viewport_has_text(v, y, x, v->cols))
			viewport_copy_row(v, y, x, heading);
	}
	if (has_selection) {
		out->state = AGENT_AWAITING_USER;
		TEXT_SET_LINE(out->question, heading);
	}
}

const struct adapter adapter_gemini = {
	.kind = "gemini",
	.program = "gemini",
	.package = "@google/gemini-cli",
	.settings = "GEMINI_CLI_HOME GEMINI_CLI_SYSTEM_SETTINGS_PATH",
	.syntax = {
		.switches = "--accept-raw-output-risk -d --debug --raw-output -s --sandbox "
		            "--screen-reader --skip-trust -y --yolo",
		.valued = "--admin-policy --allowed-mcp-server-names --allowed-tools --approval-mode "
		          "-e --extensions --include-directories -m --model -o --output-format "
		          "--policy -p --prompt -i --prompt-interactive --session-file --session-id",
		.optional = "-r --resume -w --worktree",
		.dropped = "-i --prompt-interactive -r --resume --session-file --session-id -w --worktree",
		.selectors = "-r --resume",
		.one_shots = "-p --prompt",
		.utilities = "--acp --delete-session --experimental-acp -l --list-extensions --list-models "
		          "--list-sessions extension extensions gemma hook hooks mcp models skill skills",
		.resume = "--resume",
		.paths = "--admin-policy --include-directories --policy",
		.has_comma_lists = true,
	},
	.read_files = read_files,
	.read_conversation = read_conversation,
	.read_box = find_box,
	.needs_pairing = true,
	.starts_alone = true,
	.read_title = read_title,
	.read_controls = read_controls,
};

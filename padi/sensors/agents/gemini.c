/* Gemini CLI has its state in its title, and a file for each conversation under tmp/PROJECT/. */
#include <limits.h>

#include "padi/base/text.h"
#include "padi/sensors/agents/pairing.h"
#include "proto/lib/file.h"

enum { FOOTER_ROWS = 4 };

static void read_model_row(struct transcript *t, const json_t *row, const char *words, int64_t at)
{
	const json_t *calls = json_at(row, "toolCalls");

	if (json_at(row, "model"))
		LINE_SET(t->facts.model, json_text(row, "model"));
	if (json_at(row, "tokens.input"))
		t->facts.tokens = json_count(row, "tokens.input");
	transcript_say(t, at, words);
	/* If it goes on to call a tool, the row comes again with that. */
	if (!json_array_size(calls) && *words)
		transcript_end(t, at);
	for (size_t i = 0; i < json_array_size(calls); i++) {
		const json_t *call = json_array_get(calls, i);

		transcript_call(t, at, json_text(call, "name"), json_at(call, "args"));
		if (!word_in(json_text(call, "status"), "success error cancelled"))
			break;
		transcript_result(t, MAX(at, json_time(call, "timestamp")));
	}
}

/* To resume a conversation states its id anew, and then the time. */
static void read_times(struct transcript *t, const json_t *row)
{
	int64_t updated_at = json_time(row, "$set.lastUpdated");

	if (json_at(row, "startTime"))
		t->opened_at = json_time(row, "startTime");
	if (json_at(row, "$set.sessionId")) {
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
	const char *type = json_text(row, "type");
	int64_t at = json_time(row, "timestamp");
	AUTO(buf_free) struct buf gathered = { 0 };

	transcript_gather(json_at(row, "content"), &gathered);
	const char *words = buf_str(&gathered);
	if (streq(type, "user") && *words && !starts_with(words, "<session_context>")) {
		if (!t->facts.prompted && t->opened_at) /* else the file's start was skipped */
			LINE_SET(t->first_prompt, json_text(row, "id"));
		transcript_prompt(t, at, words);
	} else if (*t->first_prompt && json_says(row, "$rewindTo", t->first_prompt)) {
		t->facts.prompted = t->facts.in_turn = false;
		t->facts.is_new = true;
	} else if (streq(type, "gemini")) {
		read_model_row(t, row, words, at);
	} else if (streq(type, "error") && t->facts.in_turn) {
		transcript_say(t, at, words);
		transcript_end(t, at);
	} else if (streq(type, "info") && starts_with(words, "Request cancelled")) {
		transcript_end(t, at);
	} else if (json_at(row, "$set.summary")) {
		LINE_SET(t->facts.name, json_text(row, "$set.summary"));
	}
	read_times(t, row);
}

static bool choose_file(struct transcript *t, const char *path)
{
	AUTO(json_unref) json_t *first = jsonl_first(path);

	return !json_says(first, "kind", "subagent") &&
	       transcript_choose_file(t, json_text(first, "sessionId"), path);
}

static void offer(void *pairing, const char *path)
{
	struct pairing *p = pairing;
	AUTO(transcript_free) struct transcript t = { 0 };

	if (!(p->in_doubt ? reading_is_recent(p->reading, path)
	                  : switching_admits(&p->switching, reading_written_at(path), "")) ||
	    !choose_file(&t, path) || !pairing_admits(p, t.facts.id))
		return;
	transcript_follow(&t, read_row);
	pairing_offer(p, &t, NULL);
}

struct project {
	const char *directory;
	char *chats;
};

static void check_marker(void *project, const char *path)
{
	struct project *p = project;
	AUTO(buf_free) struct buf root = { 0 };

	if (!p->chats && file_read(path, PATH_MAX, &root) == 0 &&
	    streq(buf_str(&root), p->directory))
		p->chats = xasprintf("%.*s/chats", (int)(strrchr(path, '/') - path), path);
}

/* The folder of a project holds a marker with its directory. NULL if it has none yet. */
static char *find_chats(const struct reading *r)
{
	AUTO(freep) char *home = reading_folder(r, "GEMINI_CLI_HOME", "");
	struct project p = { .directory = r->who.directory };

	if (r->talk.path)
		return xstrndup(r->talk.path, (size_t)(strrchr(r->talk.path, '/') - r->talk.path));
	reading_list(home, ".gemini/tmp/*/.project_root", check_marker, &p);
	return p.chats;
}

/* It says Ready, and takes a prompt, before it has loaded the conversation to resume. That prompt
 * goes to an empty one, and the resume fails. Having loaded, it states its id in the file anew. */
static void read_files(struct reading *r)
{
	AUTO(freep) char *chats = find_chats(r);
	const struct invocation *call = &r->who.call;
	struct transcript *t = &r->talk;
	bool followed = t->path;
	unsigned reopenings = t->reopenings;
	struct pairing p;

	if (chats && !t->path && strlen(call->conversation) > 8) {
		AUTO(freep) char *named = xasprintf("session-*-%.8s.jsonl", call->conversation);

		/* While it resumes, it has a second file of that id for a moment. The older is the
		 * conversation. */
		reading_take_named(r, chats, named, choose_file);
	}
	if (t->path) {
		reading_watch(r, t->path);
		transcript_follow(t, read_row);
	}
	if (chats && pairing_open(&p, r)) {
		if (r->clues.switched.since_at)
			reading_watch(r, chats); /* its files may trail its screen */
		reading_list(chats, "session-*.jsonl", offer, &p);
		if (pairing_close(&p)) {
			reading_watch(r, t->path);
			r->loaded = true;
		}
	}
	r->loaded |= (followed && t->reopenings > reopenings) || t->updated_at > r->who.started_at;
	t->facts.loading = call->resumes && !r->loaded;
}

static void read_title(const char *title, struct sign *out)
{
	out->state = starts_with(title, "✦") || starts_with(title, "⏲") ? AGENT_THINKING
	             : starts_with(title, "✋")                          ? AGENT_AWAITING_USER
	             : starts_with(title, "◇")                          ? AGENT_WAITING
	                                                                : AGENT_UNKNOWN;
	out->of_a_turn = out->state == AGENT_THINKING || out->state == AGENT_AWAITING_USER;
}

/* In a window that has lost the focus, it leaves the cursor below its footer. */
static void put_cursor_in_box(struct view *v)
{
	for (int y = v->cursor_y - 1; !v->cursor_x && y >= v->cursor_y - FOOTER_ROWS; y--) {
		uint32_t edge = view_code(v, y, 0);

		if (edge == U'▀' || edge == U'─' || edge == U'╰') {
			v->cursor_y = y - 1;
			v->cursor_x = edge == U'╰' ? 4 : 3;
		}
	}
}

static enum agent_box find_box(const struct view *shown)
{
	struct view focused = *shown, *v = &focused;

	put_cursor_in_box(v);
	if (view_box(v, (const char *const[]){ " ! ", "│ ! ", NULL }, NULL) != AGENT_BOX_UNKNOWN)
		return AGENT_BOX_DRAFT; /* it would run a prompt as a shell command */
	return view_box(v, (const char *const[]){ " > ", " * ", "│ > ", "│ * ", NULL },
	                "Type your message or @path/to/file");
}

/* The words stand behind a spinner, which is drawn in Braille patterns. */
static bool is_resuming(const struct view *v)
{
	for (int y = 0; y < v->rows; y++) {
		int x = view_skip(v, y, 0);

		if (view_code(v, y, x) >> 8 == 0x28 && view_has_at(v, y, x + 2, "Resuming session"))
			return true;
	}
	return false;
}

/* Its title says Ready under the dialogs for trust and for signing in. A live one is a frame at
 * the very bottom, in the box's place, that holds a chosen option. */
static void read_controls(const struct view *v, struct sign *out)
{
	AUTO(buf_free) struct buf heading = { 0 };
	int y = v->rows - 1;
	bool chosen = false;

	out->is_loading = is_resuming(v);
	while (y > 0 && view_skip(v, y, 0) == v->cols)
		y--;
	int x = view_skip(v, y, 0);
	if (view_code(v, y, x) != U'╰')
		return;
	while (view_code(v, --y, x) == U'│') {
		chosen |= view_code(v, y, view_skip(v, y, x + 1)) == U'●';
		if (view_is_written(v, y, x, v->cols)) {
			heading.len = 0;
			view_words(v, y, x, v->cols, &heading);
		}
	}
	if (chosen) {
		out->state = AGENT_AWAITING_USER;
		LINE_SET(out->question, buf_str(&heading));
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
		.naming = "-r --resume",
		.one_shots = "-p --prompt",
		.chores = "--acp --delete-session --experimental-acp -l --list-extensions --list-models "
		          "--list-sessions extension extensions gemma hook hooks mcp models skill skills",
		.resume = "--resume",
		.paths = "--admin-policy --include-directories --policy",
		.has_comma_lists = true,
	},
	.read = read_files,
	.box = find_box,
	.paired = true,
	.read_title = read_title,
	.read_controls = read_controls,
};

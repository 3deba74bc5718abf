/* Claude Code reports by OSC 7501. sessions/PID.json names its conversation, and has its state too,
 * for versions that do not report. */
#include <ctype.h>
#include <unistd.h>

#include "padi/base/text.h"
#include "padi/sensors/agents/claude_work.h"

static void read_user(struct transcript *t, const json_t *row, int64_t at)
{
	const json_t *content = json_at(row, "message.content");
	AUTO(buf_free) struct buf words = { 0 };

	claude_note_workflow(t, json_at(row, "toolUseResult"), at);
	transcript_gather(content, &words);
	const char *text = buf_str(&words), *origin = json_text(row, "origin.kind");
	if (json_is_true(json_at(row, "isMeta")) || json_is_true(json_at(row, "isCompactSummary")))
		return;
	if (starts_with(text, "[Request interrupted by user") ||
	    starts_with(text, "<local-command-") || starts_with(text, "<bash-stdout>"))
		transcript_end(t, at);
	else if (json_says(json_array_get(content, 0), "type", "tool_result") ||
	         streq(origin, "task-notification"))
		transcript_result(t, at);
	else
		transcript_prompt(t, at, text);
}

static void read_assistant(struct transcript *t, const json_t *message, int64_t at)
{
	const json_t *content = json_at(message, "content"), *usage = json_at(message, "usage");
	AUTO(buf_free) struct buf words = { 0 };

	/* Errors are filed as the words of a model by this name. */
	if (!json_says(message, "model", "<synthetic>")) {
		LINE_SET(t->facts.model, json_text(message, "model"));
		t->facts.tokens = json_count(usage, "input_tokens") +
		                  json_count(usage, "cache_creation_input_tokens") +
		                  json_count(usage, "cache_read_input_tokens");
	}
	transcript_gather(content, &words);
	transcript_say(t, at, buf_str(&words));
	for (size_t i = 0; i < json_array_size(content); i++) {
		const json_t *part = json_array_get(content, i);

		if (json_says(part, "type", "tool_use"))
			transcript_call(t, at, json_text(part, "name"), json_at(part, "input"));
	}
	/* Each block of a message has a row, and its thinking comes before its words. */
	if (words.len &&
	    word_in(json_text(message, "stop_reason"), "end_turn stop_sequence refusal"))
		transcript_end(t, at);
}

static void read_system(struct transcript *t, const json_t *row, int64_t at)
{
	if (json_says(row, "subtype", "turn_duration")) {
		transcript_end(t, at);
		t->facts.in_background = json_count(row, "pendingBackgroundAgentCount") ||
		                         json_count(row, "pendingWorkflowCount");
	} else if (starts_with(json_text(row, "content"), "<local-command-") &&
	           !t->turns[0].reply && t->prompt && starts_with(t->prompt, "<command-name>")) {
		transcript_end(t, at);
	}
}

static void read_row(struct transcript *t, const json_t *row)
{
	const char *type = json_text(row, "type");
	int64_t at = json_time(row, "timestamp");

	if (json_is_true(json_at(row, "isSidechain")))
		return;
	if (streq(type, "user"))
		read_user(t, row, at);
	else if (streq(type, "assistant"))
		read_assistant(t, json_at(row, "message"), at);
	else if (streq(type, "system"))
		read_system(t, row, at);
	else if (streq(type, "custom-title"))
		LINE_SET(t->facts.name, json_text(row, "customTitle"));
	else if (streq(type, "ai-title") && !*t->facts.name)
		LINE_SET(t->facts.name, json_text(row, "aiTitle"));
}

static void take_path(void *talk, const char *path)
{
	struct transcript *t = talk;

	text_set(&t->path, path);
}

/* Its folder is named for the directory, in ways that vary for long and moved ones. */
static void find_transcript(struct transcript *t, const char *home, const char *directory)
{
	AUTO(buf_free) struct buf path = { 0 };
	AUTO(freep) char *anywhere = xasprintf("projects/*/%s.jsonl", t->facts.id);

	buf_printf(&path, "%s/projects/", home);
	for (; *directory; directory++)
		if ((*directory & 0xc0) != 0x80)
			buf_byte(&path, isalnum((uint8_t)*directory) ? (uint8_t)*directory : '-');
	buf_printf(&path, "/%s.jsonl", t->facts.id);
	take_path(t, buf_str(&path));
	if (access(t->path, F_OK) < 0)
		reading_list(home, anywhere, take_path, t);
}

static void read_state(const json_t *note, struct transcript_facts *f)
{
	const char *status = json_text(note, "status");

	f->sign = (struct sign){ .state = streq(status, "busy")      ? AGENT_THINKING
		                          : streq(status, "shell")   ? AGENT_RUNNING_BACKGROUND
		                          : streq(status, "waiting") ? AGENT_AWAITING_USER
		                          : streq(status, "idle")    ? AGENT_WAITING
		                                                     : AGENT_UNKNOWN };
	f->in_dialog = streq(status, "waiting") && json_says(note, "waitingFor", "dialog open");
	if (f->sign.state == AGENT_AWAITING_USER && (f->in_dialog || !f->in_tool))
		LINE_SET(f->sign.question, json_text(note, "waitingFor"));
	f->sign_at = json_count(note, "statusUpdatedAt");
}

/* A killed process leaves its note behind, and its pid may come round again. */
static bool is_ours(const json_t *note, const struct identity *who)
{
	if (json_at(note, "procStart"))
		return strtoull(json_text(note, "procStart"), NULL, 10) == who->inner.start_ticks;
	return json_count(note, "startedAt") >= who->started_at;
}

static void read_files(struct reading *r)
{
	AUTO(freep) char *home = reading_folder(r, "CLAUDE_CONFIG_DIR", ".claude");
	AUTO(freep) char *path = xasprintf("%s/sessions/%d.json", home, r->who.inner_own_pid);
	struct transcript *t = &r->talk;

	reading_watch(r, path);
	/* It is rewritten in place, so it may be found empty: what was known then stands. */
	AUTO(json_unref) json_t *note = jsonl_whole(path);
	bool noted = is_ours(note, &r->who) && transcript_choose(t, json_text(note, "sessionId"));
	if (noted) {
		r->basis = "its process's file in sessions/ names it";
		if (!t->path || access(t->path, F_OK) < 0)
			find_transcript(t, home, json_text(note, "cwd"));
	}
	if (!t->path)
		return;
	reading_watch(r, t->path);
	transcript_follow(t, read_row);
	claude_read_tasks(t, home);
	claude_read_workflow(r);
	if (noted)
		read_state(note, &t->facts);
}

static enum agent_box find_box(const struct view *v)
{
	if (view_box(v, (const char *const[]){ "! ", NULL }, NULL) != AGENT_BOX_UNKNOWN)
		return AGENT_BOX_DRAFT; /* it would run a prompt as a shell command */
	return view_box(v, (const char *const[]){ "❯ ", "> ", NULL }, NULL);
}

const struct adapter adapter_claude = {
	.kind = "claude-code",
	.program = "claude",
	.package = "@anthropic-ai/claude-code",
	.settings = "CLAUDE_CONFIG_DIR",
	.syntax = {
		.switches = "--allow-account-switch --allow-dangerously-skip-permissions "
		            "--ax-screen-reader --bare --brief --chrome -c --continue "
		            "--dangerously-skip-permissions --disable-slash-commands --fork-session "
		            "--exclude-dynamic-system-prompt-sections --ide --no-chrome -p --print "
		            "--restricted --safe-mode --strict-mcp-config --tmux --verbose",
		.valued = "--advisor --agent --agents --append-system-prompt --append-system-prompt-file "
		          "--autocompact --debug-file --effort --environment --fallback-model "
		          "--managed-settings --max-budget-usd --max-thinking-tokens --max-turns --model "
		          "-n --name --permission-mode --permission-prompts --plugin-dir --plugin-url "
		          "--remote-control-session-name-prefix --session-id --setting-sources "
		          "--settings --system-prompt --system-prompt-file --system-prompt-snapshot "
		          "--teammate-mode --thinking --thinking-display",
		.optional = "-d --debug --from-pr --prompt-suggestions --rc --remote-control "
		            "-r --resume --teleport -w --worktree",
		.listed = "--add-dir --allowedTools --allowed-tools --betas --channels "
		          "--dangerously-load-development-channels --disallowedTools "
		          "--disallowed-tools --file --mcp-config --tools",
		.dropped = "-c --continue --file --fork-session --from-pr -r --resume --session-id "
		           "--teleport --tmux -w --worktree",
		.one_shots = "-p --print --bg --background --cloud ultrareview",
		.chores = "--desktop accept-program agents attach auth auto-mode config doctor gateway "
		          "import install kill logs mcp plugin plugins purge respawn rm setup-token "
		          "stop update upgrade",
		.resume = "--resume",
		.paths = "--add-dir --append-system-prompt-file --debug-file --mcp-config --plugin-dir "
		         "--settings --system-prompt-file",
	},
	.read = read_files,
	.box = find_box,
};

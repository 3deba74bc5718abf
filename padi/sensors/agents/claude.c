/* The adapter for Claude Code, which reports its state by OSC 7501. sessions/PID.json names the
 * process's conversation, and also has the state, for versions that do not report. */
#include <ctype.h>
#include <unistd.h>

#include "padi/base/text.h"
#include "padi/sensors/agents/agent_files.h"
#include "padi/sensors/agents/claude_teammate.h"

enum { STATUS_ROWS = 8 }; /* above the input box */

static void read_tasks(struct transcript_facts *f, const char *home)
{
	AUTO(freep) char *folder = xasprintf("%s/tasks/%s", home, f->id);
	AUTO(strv_free) struct strv paths = agent_files_glob(folder, "*.json");

	if (access(folder, F_OK) == 0)
		f->tasks = f->tasks_done = 0;
	for (size_t i = 0; i < paths.count; i++) {
		AUTO(json_decrefp) json_t *task = jsonl_whole(paths.items[i]);

		f->tasks += word_in(json_get_text(task, "status"), "pending in_progress completed");
		f->tasks_done += json_get_is(task, "status", "completed");
	}
}

/* If a tool's result says that it launched a workflow, follow that workflow from now on. */
static void note_workflow(struct transcript *t, const json_t *result, int64_t at)
{
	struct workflow *w = &t->facts.workflow;
	const char *run = json_get_text(result, "runId");

	if (!json_get_is(result, "taskType", "local_workflow") || !*run || strchr(run, '/'))
		return;
	*w = (struct workflow){ .launched_at = at };
	TEXT_SET_LINE(w->run, run);
	TEXT_SET_LINE(w->name, json_get_text(result, "workflowName"));
	t->side_position = (struct jsonl){ 0 };
}

static void count_agent(void *workflow, const json_t *row)
{
	struct workflow *w = workflow;

	w->agents = row ? w->agents + json_get_is(row, "type", "started") : 0;
}

/* A workflow's journal grows while it runs, and its summary is written when it ends. */
static void read_workflow(struct agent_files *af)
{
	struct transcript *t = &af->transcript;
	struct workflow *w = &t->facts.workflow;

	if (w->launched_at < af->proc.started_at || !*w->run) {
		*w = (struct workflow){ 0 };
		return;
	}
	AUTO(freep) char *dir = xstrndup(t->path, strlen(t->path) - strlen(".jsonl"));
	AUTO(freep) char *log = xasprintf("%s/subagents/workflows/%s/journal.jsonl", dir, w->run);
	AUTO(freep) char *summary_path = xasprintf("%s/workflows/%s.json", dir, w->run);

	if (*w->status && !streq(w->status, "running"))
		return;
	agent_files_watch(af, log);
	agent_files_watch(af, summary_path);
	AUTO(json_decrefp) json_t *summary = jsonl_whole(summary_path);
	jsonl_follow(&t->side_position, log, count_agent, w);
	TEXT_SET_LINE(w->status, *json_get_text(summary, "status")
	                                 ? json_get_text(summary, "status")
	                                 : "running");
}

/* The text between <tag> and </tag>; empty if there is none. */
static struct bytes element(const char *text, const char *tag)
{
	AUTO(freep) char *open = xasprintf("<%s>", tag), *close = xasprintf("</%s>", tag);
	const char *start = strstr(text, open);

	start = start ? start + strlen(open) : "";
	const char *end = strstr(start, close);

	return (struct bytes){ (const uint8_t *)start, end ? (size_t)(end - start) : 0 };
}

/* Claude Code puts each long paste between tags, on lines of their own. */
static void add_without_paste_tags(const char *text, struct buf *out)
{
	for (size_t len; *text; text += len) {
		len = strcspn(text, "\n");
		len += text[len] == '\n';
		if (!starts_with(text, "<pasted_content id=") &&
		    !starts_with(text, "</pasted_content id=") && (out->len || *text != '\n'))
			buf_add(out, text, len);
	}
	while (out->len && out->ptr[out->len - 1] == '\n')
		out->len--;
}

/* A command is written as elements. It counts as a turn only once it reaches the model. */
static void read_prompt(struct transcript *t, int64_t at, const char *text)
{
	bool is_slash = starts_with(text, "<command-"),
	     is_shell = starts_with(text, "<bash-input>");
	struct bytes name = element(text, is_shell ? "bash-input" : "command-name"),
	             args = element(text, "command-args");
	AUTO(buf_free) struct buf typed = { 0 };

	if (is_slash || is_shell)
		buf_printf(&typed, "%s%.*s%s%.*s", is_shell ? "!" : "", (int)name.len, name.ptr,
		           args.len ? " " : "", (int)args.len, args.ptr);
	else
		add_without_paste_tags(text, &typed);
	transcript_prompt(t, at, buf_str(&typed));
	t->turns.at[0].is_command = is_slash || is_shell;
}

static void read_user(struct transcript *t, const json_t *row, int64_t at)
{
	const json_t *content = json_get(row, "message.content");
	AUTO(freep) char *text = transcript_content_text(content);
	bool is_notification = json_get_is(row, "origin.kind", "task-notification");

	note_workflow(t, json_get(row, "toolUseResult"), at);
	if (json_is_true(json_get(row, "isMeta")) ||
	    json_is_true(json_get(row, "isCompactSummary")))
		return;
	if (starts_with(text, "[Request interrupted by user"))
		transcript_end(t, at, OUTCOME_INTERRUPTED);
	else if (starts_with(text, "<local-command-") || starts_with(text, "<bash-stdout>"))
		transcript_end(t, at, OUTCOME_DONE);
	/* A subagent's result continues the turn that waits for it. A shell's end begins one. */
	else if (is_notification && !t->facts.in_turn && !t->facts.in_background)
		transcript_prompt(t, at, NULL);
	else if (is_notification || json_get_is(json_array_get(content, 0), "type", "tool_result"))
		transcript_tool_result(t, at);
	else
		read_prompt(t, at, text);
}

/* A prompt that was typed during a turn, and is handed to the model with a tool's result. */
static void read_attachment(struct transcript *t, const json_t *attachment, int64_t at)
{
	AUTO(freep) char *text = transcript_content_text(json_get(attachment, "prompt"));

	if (json_get_is(attachment, "type", "queued_command") &&
	    json_get_is(attachment, "commandMode", "prompt"))
		read_prompt(t, at, text);
}

static void read_assistant(struct transcript *t, const json_t *row, int64_t at)
{
	const json_t *message = json_get(row, "message");
	const json_t *content = json_get(message, "content"), *usage = json_get(message, "usage");
	AUTO(freep) char *text = transcript_content_text(content);

	if (json_is_true(json_get(row, "isApiErrorMessage"))) {
		transcript_fail(t, at, text,
		                json_get_is(row, "error", "rate_limit")
		                        ? 429
		                        : json_get_count(row, "apiErrorStatus"));
		return;
	}
	/* Claude Code writes such a message itself, to close a turn that a resume finds open. */
	if (json_get_is(message, "model", "<synthetic>")) {
		transcript_end(t, at, OUTCOME_INTERRUPTED);
		return;
	}
	TEXT_SET_LINE(t->facts.model, json_get_text(message, "model"));
	t->facts.tokens = json_get_count(usage, "input_tokens") +
	                  json_get_count(usage, "cache_creation_input_tokens") +
	                  json_get_count(usage, "cache_read_input_tokens");
	transcript_usage(t, json_get_text(message, "id"),
	                 t->facts.tokens + json_get_count(usage, "output_tokens"));
	transcript_reply(t, at, text);
	for (size_t i = 0; i < json_array_size(content); i++) {
		const json_t *part = json_array_get(content, i);

		if (json_get_is(part, "type", "tool_use"))
			transcript_tool_call(t, at, json_get_text(part, "name"),
			                     json_get(part, "input"));
	}
	/* Each block of a message is a row, and the thinking block comes before the text. */
	if (*text &&
	    word_in(json_get_text(message, "stop_reason"), "end_turn stop_sequence refusal"))
		transcript_end(t, at, OUTCOME_DONE);
}

static void read_system(struct transcript *t, const json_t *row, int64_t at)
{
	if (json_get_is(row, "subtype", "turn_duration")) {
		transcript_end(t, at, OUTCOME_DONE);
		t->facts.in_background = json_get_count(row, "pendingBackgroundAgentCount") ||
		                         json_get_count(row, "pendingWorkflowCount");
	} else if (starts_with(json_get_text(row, "content"), "<local-command-") &&
	           t->turns.at[0].is_command) {
		transcript_end(t, at, OUTCOME_DONE);
	}
}

static void read_row(struct transcript *t, const json_t *row)
{
	const char *type = json_get_text(row, "type");
	int64_t at = json_get_time(row, "timestamp");

	if (json_is_true(json_get(row, "isSidechain")))
		return;
	if (streq(type, "user"))
		read_user(t, row, at);
	else if (streq(type, "assistant"))
		read_assistant(t, row, at);
	else if (streq(type, "attachment"))
		read_attachment(t, json_get(row, "attachment"), at);
	else if (streq(type, "system"))
		read_system(t, row, at);
	else if (streq(type, "custom-title"))
		TEXT_SET_LINE(t->facts.name, json_get_text(row, "customTitle"));
	else if (streq(type, "ai-title") && !*t->facts.name)
		TEXT_SET_LINE(t->facts.name, json_get_text(row, "aiTitle"));
}

/* The transcript's folder is named after the working directory. Long and moved directories break
 * that rule, so the fallback searches every folder. */
static void find_transcript(struct transcript *t, const char *home, const char *directory)
{
	AUTO(buf_free) struct buf path = { 0 };
	AUTO(freep) char *anywhere = xasprintf("projects/*/%s.jsonl", t->facts.id);

	buf_printf(&path, "%s/projects/", home);
	for (; *directory; directory++)
		if ((*directory & 0xc0) != 0x80)
			buf_byte(&path, isalnum((uint8_t)*directory) ? (uint8_t)*directory : '-');
	buf_printf(&path, "/%s.jsonl", t->facts.id);
	AUTO(strv_free) struct strv found = { 0 };

	if (access(buf_str(&path), F_OK) < 0)
		found = agent_files_glob(home, anywhere);
	text_set(&t->path, found.count ? found.items[0] : buf_str(&path));
}

static void read_state(const json_t *session, struct transcript_facts *f)
{
	const char *status = json_get_text(session, "status");
	enum agent_state state = streq(status, "busy")      ? AGENT_THINKING
	                         : streq(status, "shell")   ? AGENT_WAITING
	                         : streq(status, "waiting") ? AGENT_AWAITING_USER
	                         : streq(status, "idle")    ? AGENT_WAITING
	                                                    : AGENT_UNKNOWN;

	f->report = (struct state_report){ .state = state, .background = streq(status, "shell") };
	f->in_dialog =
	        streq(status, "waiting") && json_get_is(session, "waitingFor", "dialog open");
	if (f->report.state == AGENT_AWAITING_USER && (f->in_dialog || !f->in_tool))
		TEXT_SET_LINE(f->report.question, json_get_text(session, "waitingFor"));
	f->report_at = json_get_count(session, "statusUpdatedAt");
}

/* A killed process leaves its session file behind, and its pid may be reused. */
static bool is_ours(const json_t *session, const struct agent_process *proc)
{
	if (json_get(session, "procStart"))
		return strtoull(json_get_text(session, "procStart"), NULL, 10) ==
		       proc->inner.start_ticks;
	return json_get_count(session, "startedAt") >= proc->started_at;
}

static void read_files(struct agent_files *af)
{
	AUTO(freep) char *home = agent_files_folder(af, "CLAUDE_CONFIG_DIR", ".claude");
	AUTO(freep) char *path = xasprintf("%s/sessions/%d.json", home, af->proc.namespace_pid);
	struct transcript *t = &af->transcript;

	agent_files_watch(af, path);
	/* The file is rewritten in place, so it may be empty. The last values are then kept. */
	AUTO(json_decrefp) json_t *session = jsonl_whole(path);
	bool has_session = is_ours(session, &af->proc) &&
	                   transcript_select(t, json_get_text(session, "sessionId"));
	if (has_session) {
		af->reason = "its process's file in sessions/ names it";
		if (!t->path || access(t->path, F_OK) < 0)
			find_transcript(t, home, json_get_text(session, "cwd"));
	}
	claude_teammate_select(af, home);
	if (!t->path)
		return;
	agent_files_watch(af, t->path);
	transcript_follow(t, read_row);
	read_tasks(&t->facts, home);
	read_workflow(af);
	if (has_session)
		read_state(session, &t->facts);
}

static void read_conversation(struct transcript *t, int64_t started_at UNUSED)
{
	transcript_follow(t, read_row);
}

/* A retry takes the place of the spinner, in the first column. */
static void read_controls(const struct viewport *v, struct state_report *out)
{
	for (int y = v->cursor_y; y >= v->cursor_y - STATUS_ROWS && !*out->retry; y--)
		if (viewport_code(v, y, 0) != ' ' && !viewport_has_at(v, y, 0, "● ") &&
		    !viewport_has_at(v, y, 0, "❯ ") && viewport_row_has(v, y, "etrying in "))
			viewport_copy_retry(v, y, 1, out->retry);
}

static enum agent_box find_box(const struct viewport *v)
{
	return viewport_box(v, "! ", "❯ |> ", NULL);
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
		.utilities = "--desktop accept-program agents attach auth auto-mode config doctor gateway "
		          "import install kill logs mcp plugin plugins purge respawn rm setup-token "
		          "stop update upgrade",
		.resume = "--resume",
		.paths = "--add-dir --append-system-prompt-file --debug-file --mcp-config --plugin-dir "
		         "--settings --system-prompt-file",
	},
	.read_files = read_files,
	.read_conversation = read_conversation,
	.read_box = find_box,
	.read_controls = read_controls,
};

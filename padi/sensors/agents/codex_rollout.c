#include "padi/sensors/agents/codex_rollout.h"

#include "padi/base/text.h"
#include "proto/lib/id.h"

enum { TIME_LEN = sizeof "2026-01-02T03-04-05-" - 1, ANCESTORS_MAX = 16 };

static void read_item(struct transcript *t, const json_t *item, int64_t at)
{
	const char *type = json_text(item, "type");
	AUTO(freep) char *text = transcript_content_text(json_at(item, "content"));

	if (word_in(type, "function_call custom_tool_call")) {
		AUTO(json_unref)
		json_t *input = jsonl_parse(bytes_of(json_text(item, "arguments")));

		transcript_tool_call(t, at, json_text(item, "name"), input);
	} else if (word_in(type, "function_call_output custom_tool_call_output")) {
		if (t->facts.in_turn)
			transcript_tool_result(t, at);
	} else if (json_says(item, "role", "assistant")) {
		transcript_reply(t, at, text);
	} else if (json_says(item, "role", "user") && t->facts.in_turn && *text != '<') {
		text_set(&t->prompt, text);
	}
}

static void read_event(struct transcript *t, const json_t *event, int64_t at)
{
	const char *type = json_text(event, "type");

	if (streq(type, "task_started")) {
		transcript_prompt(t, at, "");
	} else if (word_in(type, "task_complete turn_aborted")) {
		transcript_reply(t, at, json_text(event, "last_agent_message"));
		transcript_reply(t, at, json_text(event, "error.message"));
		transcript_end(t, at);
	} else if (*json_text(event, "thread_settings.cwd")) {
		text_set(&t->directory, json_text(event, "thread_settings.cwd"));
	} else if (streq(type, "token_count") && json_at(event, "info.last_token_usage")) {
		t->facts.tokens = json_count(event, "info.last_token_usage.input_tokens");
	}
}

static void read_row(struct transcript *t, const json_t *row)
{
	const char *type = json_text(row, "type");
	const json_t *payload = json_at(row, "payload");

	if (streq(type, "response_item"))
		read_item(t, payload, json_time(row, "timestamp"));
	else if (streq(type, "event_msg"))
		read_event(t, payload, json_time(row, "timestamp"));
	else if (streq(type, "turn_context"))
		LINE_SET(t->facts.model, json_text(payload, "model"));
	if (word_in(type, "session_meta turn_context") && *json_text(payload, "cwd"))
		text_set(&t->directory, json_text(payload, "cwd"));
}

bool codex_rollout_select(struct transcript *t, const char *path)
{
	const char *name = basename(path), *suffix = strstr(name, ".jsonl");
	size_t id_at = strlen("rollout-") + TIME_LEN;

	if (!starts_with(name, "rollout-") || !suffix || suffix < name + id_at + ID_LEN ||
	    !word_in(suffix, ".jsonl .jsonl.zst"))
		return false;
	AUTO(freep) char *id = xstrndup(name + id_at, ID_LEN);
	AUTO(freep) char *plain = xasprintf("%.*s.jsonl", (int)(suffix - path), path);
	return transcript_select_file(t, id, plain);
}

struct strv codex_rollout_list(const char *home, const char *id)
{
	AUTO(freep) char *pattern = xasprintf("sessions/*/*/*/rollout-*%s*.jsonl*", id ? id : "");

	return !id || id_valid(bytes_of(id)) ? agent_files_glob(home, pattern) : (struct strv){ 0 };
}

static void read_ancestor_row(void *transcript, const json_t *row)
{
	read_row(transcript, row);
}

/* Fill the empty *out from the nearest ancestor of the rollout that has a prompt. */
static void read_ancestors(const char *home, const char *rollout, struct transcript *out)
{
	AUTO(freep) char *path = xstrdup(rollout);

	for (int i = 0; i < ANCESTORS_MAX && path && !out->facts.prompt_at; i++) {
		AUTO(json_unref) json_t *first = jsonl_first(path);
		/* Despite its name, this is the id at the end of a rollout's file name. */
		const char *id = json_text(first, "payload.history_base.thread_id");
		AUTO(freep) char *pattern = xasprintf("sessions/*/*/*/rollout-*%s.jsonl", id);
		AUTO(strv_free) struct strv found = { 0 };

		if (id_valid(bytes_of(id)))
			found = agent_files_glob(home, pattern);
		text_set(&path, found.count ? found.items[0] : NULL);
		if (path)
			jsonl_read_until(path,
			                 json_count(first, "payload.history_base.end_byte_offset"),
			                 read_ancestor_row, out);
	}
}

void codex_rollout_follow(struct transcript *t, const char *home)
{
	AUTO(transcript_free) struct transcript before = { 0 };

	transcript_follow(t, read_row);
	if (t->facts.prompted)
		return;
	read_ancestors(home, t->path, &before);
	if (before.facts.prompt_at) {
		transcript_prompt(t, before.facts.prompt_at, before.prompt);
		transcript_reply(t, before.facts.changed_at,
		                 before.turns[0].reply ? before.turns[0].reply : "");
		transcript_end(t, before.facts.changed_at);
		LINE_SET(t->facts.model, before.facts.model);
		t->facts.tokens = before.facts.tokens;
	}
	t->facts.prompted = true; /* any thread that has a rollout can be resumed */
}

#include "padi/sensors/agents/transcript.h"

#include <ctype.h>

#include "padi/base/text.h"
#include "proto/lib/clock.h"

void transcript_free(struct transcript *t)
{
	free(t->path);
	free(t->directory);
	free(t->prompt);
	for (size_t i = 0; i < TRANSCRIPT_TURNS; i++)
		free(t->turns[i].reply);
	*t = (struct transcript){ 0 };
}

bool transcript_choose(struct transcript *t, const char *id)
{
	if (!isalnum((uint8_t)*id) || strlen(id) >= sizeof t->facts.id)
		return false;
	for (const char *at = id; *at; at++)
		if (!isalnum((uint8_t)*at) && *at != '-' && *at != '_')
			return false;
	if (!streq(id, t->facts.id)) {
		transcript_free(t);
		LINE_SET(t->facts.id, id);
	}
	return true;
}

bool transcript_choose_file(struct transcript *t, const char *id, const char *path)
{
	if (!transcript_choose(t, id))
		return false;
	text_set(&t->path, path);
	return true;
}

struct following {
	struct transcript *talk;
	transcript_row *read_row;
};

static void on_row(void *context, const json_t *row)
{
	const struct following *f = context;
	struct transcript *t = f->talk, kept = { .path = t->path };

	if (row) {
		f->read_row(t, row);
		return;
	}
	LINE_SET(kept.facts.id, t->facts.id);
	t->path = NULL;
	transcript_free(t);
	*t = kept;
}

int transcript_follow(struct transcript *t, transcript_row *read_row)
{
	return jsonl_follow(&t->position, t->path, on_row, &(struct following){ t, read_row });
}

static void step(struct transcript *t, int64_t at, bool in_turn)
{
	t->facts.prompted = true;
	t->facts.is_new = false;
	t->facts.in_turn = in_turn;
	t->facts.in_tool = t->facts.in_background = false;
	t->facts.changed_at = at;
	*t->facts.request = 0;
}

void transcript_prompt(struct transcript *t, int64_t at, const char *text)
{
	step(t, at, true);
	t->facts.prompt_at = at;
	text_set(&t->prompt, text);
	free(t->turns[TRANSCRIPT_TURNS - 1].reply);
	memmove(t->turns + 1, t->turns, sizeof t->turns - sizeof *t->turns);
	t->turns[0] = (struct turn){ .prompt_at = at };
}

void transcript_say(struct transcript *t, int64_t at, const char *text)
{
	if (!*text)
		return;
	step(t, at, true);
	text_set(&t->turns[0].reply, text);
}

static void count_tasks(struct transcript *t, const json_t *list)
{
	if (!json_is_array(list))
		return;
	t->facts.tasks = t->facts.tasks_done = 0;
	for (size_t i = 0; i < json_array_size(list); i++) {
		const char *status = json_text(json_array_get(list, i), "status");

		t->facts.tasks += !streq(status, "cancelled");
		t->facts.tasks_done += streq(status, "completed");
	}
}

/* The four agents name their tools differently, but their arguments alike. */
void transcript_call(struct transcript *t, int64_t at, const char *tool, const json_t *input)
{
	static const char *const OBJECTS[] = { "command", "cmd", "file_path", "filePath", "url" };
	const char *question =
	        json_text(json_array_get(json_at(input, "questions"), 0), "question");
	const char *object = "";

	step(t, at, true);
	t->facts.in_tool = true;
	for (size_t i = 0; i < COUNT(OBJECTS) && !*object; i++)
		object = json_text(input, OBJECTS[i]);
	if (*question)
		LINE_FORMAT(t->facts.request, "answer: %s", question);
	else
		LINE_FORMAT(t->facts.request, "approve %s%s%s", tool, *object ? ": " : "", object);
	count_tasks(t, json_at(input, "todos"));
	count_tasks(t, json_at(input, "plan"));
}

void transcript_result(struct transcript *t, int64_t at)
{
	step(t, at, true);
}

void transcript_end(struct transcript *t, int64_t at)
{
	if (t->facts.in_turn)
		step(t, at, false);
}

void transcript_gather(const json_t *content, struct buf *out)
{
	buf_puts(out, json_text(content, ""));
	for (size_t i = 0; i < json_array_size(content); i++) {
		const json_t *part = json_array_get(content, i);
		const char *text = json_text(part, "text");

		if (*text && !json_is_true(json_at(part, "thought")))
			buf_printf(out, "%s%s", out->len ? "\n" : "", text);
	}
}

const struct turn *transcript_turn_since(const struct transcript *t, int64_t at)
{
	const struct turn *first = NULL;

	/* One that is stamped later than its successor came before the date was set back. */
	for (const struct turn *turn = t->turns; turn < t->turns + TRANSCRIPT_TURNS; first = turn++)
		if (!turn->prompt_at || turn->prompt_at < at || clock_is_ahead(turn->prompt_at) ||
		    (first && turn->prompt_at > first->prompt_at))
			break;
	return first;
}

#include "padi/turns/turn.h"

#include "padi/base/text.h"
#include "padi/turns/stored.h"

void turn_free(struct turn *turn)
{
	turn_redact(turn);
	free(turn->kind);
	free(turn->session_id);
	free(turn->changes.top);
	free(turn->changes.problem);
	strv_free(&turn->changes.skipped);
	*turn = (struct turn){ 0 };
}

struct turn turn_dup(const struct turn *turn)
{
	struct turn copy = *turn;
	char **texts[] = { &copy.kind,  &copy.session_id,  &copy.prompt,         &copy.reply,
		           &copy.error, &copy.changes.top, &copy.changes.problem };

	for (size_t i = 0; i < COUNT(texts); i++)
		*texts[i] = xstrdup(*texts[i]);
	copy.changes.skipped = strv_copy(&turn->changes.skipped);
	return copy;
}

void turn_list_free(struct turn_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		turn_free(&list->items[i]);
	free(list->items);
	*list = (struct turn_list){ 0 };
}

void turn_list_take(struct turn_list *list, struct turn *turn)
{
	list->items = xgrow(list->items, list->count, sizeof *list->items);
	list->items[list->count++] = *turn;
	*turn = (struct turn){ 0 };
}

bool turn_is_command(const struct turn *turn)
{
	return turn->prompt && (*turn->prompt == '/' || *turn->prompt == '!');
}

const char *turn_last_message(const struct turn *turn)
{
	return turn->reply ? turn->reply + turn->last_message_at : "";
}

void turn_redact(struct turn *turn)
{
	text_set(&turn->prompt, NULL);
	text_set(&turn->reply, NULL);
	text_set(&turn->error, NULL);
	turn->last_message_at = 0;
	turn->is_redacted = true;
}

static void add_flag(struct pack *out, const char *key, bool is_set)
{
	if (is_set)
		pack_bool(out, key, true);
}

void turn_changes_describe(const struct turn_changes *changes, struct pack *out)
{
	pack_int(out, "files", changes->files);
	pack_int(out, "added", changes->added);
	pack_int(out, "removed", changes->removed);
	add_flag(out, "late", changes->is_late);
	add_flag(out, "shared", changes->is_shared);
	if (changes->skipped.count)
		pack_strv(out, "skipped", &changes->skipped);
}

void turn_describe(const struct turn *turn, struct pack *out)
{
	pack_int(out, "number", turn->number);
	pack_str(out, "sessionId", turn->session_id ? turn->session_id : "");
	pack_str(out, "by", turn->by_person ? "person" : "script");
	if (turn->ticket)
		pack_int(out, "ticket", turn->ticket);
	pack_str(out, "prompt", turn->prompt);
	pack_str(out, "reply", turn->reply);
	pack_str(out, "outcome", turn_outcome_name(turn->outcome));
	if (turn->error)
		pack_str(out, "error", turn->error);
	pack_int(out, "startedAt", turn->started_at);
	pack_count(out, "endedAt", turn->ended_at ? turn->ended_at : -1);
	pack_count(out, "tokens", turn->tokens ? turn->tokens : -1);
	pack_int(out, "offset", turn->start_offset);
	add_flag(out, "truncated", turn->is_cut);
	add_flag(out, "unsaved", turn->is_redacted);
	if (!turn->changes.top) {
		pack_nil(out, "changes");
		return;
	}
	pack_map(out, "changes");
	turn_changes_describe(&turn->changes, out);
	pack_end(out);
}

/* FIELD(key, member): the stored fields, by type. A key is never renamed. */
#define NUMBERS(FIELD)                                                                             \
	FIELD("number", number)                                                                    \
	FIELD("ticket", ticket)                                                                    \
	FIELD("startedAt", started_at)                                                             \
	FIELD("endedAt", ended_at)                                                                 \
	FIELD("tokens", tokens)                                                                    \
	FIELD("startOffset", start_offset)                                                         \
	FIELD("endOffset", end_offset)                                                             \
	FIELD("lastMessageAt", last_message_at)                                                    \
	FIELD("files", changes.files)                                                              \
	FIELD("added", changes.added)                                                              \
	FIELD("removed", changes.removed)
#define FLAGS(FIELD)                                                                               \
	FIELD("byPerson", by_person)                                                               \
	FIELD("cut", is_cut)                                                                       \
	FIELD("limited", is_limited)                                                               \
	FIELD("output", is_output)                                                                 \
	FIELD("redacted", is_redacted)                                                             \
	FIELD("late", changes.is_late)                                                             \
	FIELD("shared", changes.is_shared)
#define TEXTS(FIELD)                                                                               \
	FIELD("kind", kind)                                                                        \
	FIELD("sessionId", session_id)                                                             \
	FIELD("prompt", prompt)                                                                    \
	FIELD("reply", reply)                                                                      \
	FIELD("error", error)                                                                      \
	FIELD("top", changes.top)                                                                  \
	FIELD("problem", changes.problem)

#define PUT_NUMBER(key, member) pack_int(out, key, turn->member);
#define PUT_FLAG(key, member) add_flag(out, key, turn->member);
#define PUT_TEXT(key, member) pack_exact(out, key, turn->member);
#define GET_NUMBER(key, member) turn.member = stored_count(map, key);
#define GET_FLAG(key, member) turn.member = value_bool(map, key);
#define GET_TEXT(key, member) turn.member = value_strdup(map, key);

void turn_encode(const struct turn *turn, struct pack *out)
{
	NUMBERS(PUT_NUMBER)
	FLAGS(PUT_FLAG)
	TEXTS(PUT_TEXT)
	pack_int(out, "outcome", turn->outcome);
	pack_strv(out, "skipped", &turn->changes.skipped);
}

struct turn turn_decode(value *map)
{
	struct turn turn = { .outcome = (enum turn_outcome)MIN(stored_count(map, "outcome"),
		                                               OUTCOME_CUT_OFF) };

	NUMBERS(GET_NUMBER)
	FLAGS(GET_FLAG)
	TEXTS(GET_TEXT)
	value_strv(map, "skipped", &turn.changes.skipped);
	if (!turn.reply || (size_t)turn.last_message_at > strlen(turn.reply))
		turn.last_message_at = 0;
	return turn;
}

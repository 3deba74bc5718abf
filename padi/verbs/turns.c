/* agent_turns. The turns are read on another thread, newest first, until there are enough. */
#include "padi/terminal/output_tail.h"
#include "padi/turns/turn_reader.h"
#include "padi/verbs/handlers.h"
#include "padi/verbs/turn_wait.h"
#include "proto/lib/utf8.h"

enum { TURN_OVERHEAD = 300 }; /* bytes of maxBytes for each turn, besides its texts */

struct turns_request {
	struct call *call;
	struct turn_reader reader;
	struct pack out;
};

static size_t length_of(const char *text)
{
	return text ? strlen(text) : 0;
}

static size_t size_of(const struct turn *turn)
{
	return length_of(turn->prompt) + length_of(turn->reply) + length_of(turn->error) +
	       TURN_OVERHEAD;
}

/* The start of the prompt is kept, and the end of the reply. */
static void shorten(struct turn *turn, size_t max)
{
	if (length_of(turn->prompt) > max / 4)
		turn->prompt[utf8_whole_length(bytes_of(turn->prompt), max / 4)] = 0;
	size_t len = length_of(turn->reply), room = max - MIN(max, size_of(turn) - len);

	if (len > room) {
		size_t from = utf8_whole_length(bytes_of(turn->reply), len - room);

		memmove(turn->reply, turn->reply + from, len - from + 1);
		turn->last_message_at = 0;
	}
	turn->is_cut = true;
}

static bool is_wanted(const struct turn *turn, value *args)
{
	return (turn->outcome || !value_bool(args, "ended")) &&
	       turn->ticket == value_int(args, "ticket", turn->ticket);
}

/* Append the wanted turns, newest first. Returns whether that is all of them. */
static bool collect(struct turns_request *q, struct turn_list *out, struct strv *unread)
{
	value *args = q->call->args;
	size_t room = (size_t)value_int(args, "maxBytes", TAIL_TOOL_BYTES);
	size_t most = value_get(args, "ticket") ? 1 : (size_t)value_int(args, "last", INT32_MAX);

	for (size_t i = q->reader.count; i-- > 0;) {
		AUTO(turn_free) struct turn turn = { 0 };
		struct error err;

		if (q->reader.numbers[i] >= value_int(args, "before", INT64_MAX))
			continue;
		if (out->count == most)
			return false;
		if (turn_reader_get(&q->reader, q->reader.numbers[i], &turn, &err) < 0) {
			strv_add(unread, err.message);
			continue;
		}
		if (!is_wanted(&turn, args))
			continue;
		if (size_of(&turn) > room && out->count)
			return false;
		if (size_of(&turn) > room)
			shorten(&turn, room);
		room -= MIN(room, size_of(&turn));
		turn_list_take(out, &turn);
	}
	return true;
}

static int read_turns(void *context, struct error *err)
{
	struct turns_request *q = context;
	AUTO(turn_list_free) struct turn_list turns = { 0 };
	AUTO(strv_free) struct strv unread = { 0 };
	int64_t number = value_int(q->call->args, "turn", 0);
	size_t max = (size_t)value_int(q->call->args, "maxBytes", TAIL_TOOL_BYTES);
	bool is_whole = true;

	if (number) {
		struct turn turn = { 0 };

		if (turn_reader_get(&q->reader, number, &turn, err) < 0)
			return -1;
		if (size_of(&turn) > max)
			shorten(&turn, max);
		turn_list_take(&turns, &turn);
	} else {
		turn_reader_list(&q->reader);
		is_whole = collect(q, &turns, &unread);
		if (q->reader.last_number > (int64_t)q->reader.count)
			pack_int(&q->out, "lost", q->reader.last_number - (int64_t)q->reader.count);
	}
	pack_bool(&q->out, "truncated", !is_whole);
	if (unread.count)
		pack_strv(&q->out, "unread", &unread);
	pack_list(&q->out, "turns");
	for (size_t i = turns.count; i-- > 0;) {
		pack_map(&q->out, NULL);
		turn_describe(&turns.items[i], &q->out);
		pack_end(&q->out);
	}
	return 0;
}

static void on_read(void *context, const struct error *err)
{
	AUTO(freep) struct turns_request *q = context;

	call_finish(q->call, err, &q->out);
	turn_reader_free(&q->reader);
	pack_free(&q->out);
}

static void start_reading(struct call *call, struct terminal *t)
{
	const struct tracker *k = tracker_of(t);
	struct turns_request *q = xcalloc(1, sizeof *q);

	*q = (struct turns_request){ .call = call, .reader = turn_reader_new(k) };
	pack_str(&q->out, "id", terminal_id(t));
	if (k && !TAILQ_EMPTY(&k->state.queue))
		pack_int(&q->out, "queued", turn_state_count_queued(&k->state));
	log_source_run(read_turns, on_read, q);
}

void verb_turns(struct call *call)
{
	turn_wait(call, start_reading);
}

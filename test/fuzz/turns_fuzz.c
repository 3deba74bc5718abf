/* A stored state of turns, with any bytes changed. What is read from it must be stored and read
 * again unchanged. Chance would seldom make a valid map, so the input is a list of edits to one. */
#include "padi/turns/state.h"
#include "padi/turns/stored.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { EDIT_SIZE = 3 }; /* two bytes of offset, and the new byte */

static void encode_example(struct buf *out)
{
	AUTO(pack_free) struct pack map = { 0 };
	struct recent_turn *turn = xcalloc(1, sizeof *turn);
	struct submitted_prompt *submitted = xcalloc(1, sizeof *submitted);
	struct queued_prompt *queued = xcalloc(1, sizeof *queued);
	struct turn_state state;

	turn_state_init(&state);
	state.last_number = state.last_ticket = queued->ticket = 1;
	turn->turn = (struct turn){ .number = 1,
		                    .prompt = xstrdup("why"),
		                    .reply = xstrdup("one\n\ntwo"),
		                    .last_message_at = 5,
		                    .changes.top = xstrdup("/repo") };
	turn->first = (struct tree_snapshot){ xstrdup("/repo"), xstrdup("4b825dc6"), 1, 2 };
	strv_add(&turn->turn.changes.skipped, "large");
	submitted->text = xstrdup("next");
	queued->text = xstrdup("last");
	TAILQ_INSERT_TAIL(&state.turns, turn, entry);
	TAILQ_INSERT_TAIL(&state.submitted, submitted, entry);
	TAILQ_INSERT_TAIL(&state.queue, queued, entry);
	turn_state_add_receipt(&state, 7, 1);
	turn_state_encode(&state, &map);
	struct bytes encoded = pack_finish(&map);

	buf_add(out, encoded.ptr, encoded.len);
	turn_state_free(&state);
}

/* Append the file that the state in map is stored as. */
static void store_again(value *map, struct buf *file)
{
	AUTO(pack_free) struct pack encoded = { 0 };
	const struct recent_turn *turn;
	struct turn_state state;

	turn_state_init(&state);
	turn_state_decode(map, &state);
	TAILQ_FOREACH(turn, &state.turns, entry) {
		AUTO(pack_free) struct pack described = { 0 };

		turn_describe(&turn->turn, &described);
		pack_str(&described, "last", turn_last_message(&turn->turn));
	}
	turn_state_encode(&state, &encoded);
	stored_encode(&encoded, file);
	turn_state_free(&state);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(buf_free) struct buf content = { 0 }, once = { 0 }, twice = { 0 };
	AUTO(msgpack_unpacked_destroy) msgpack_unpacked room = { 0 };
	AUTO(stored_free) struct stored stored = { 0 };

	encode_example(&content);
	for (; size >= EDIT_SIZE; data += EDIT_SIZE, size -= EDIT_SIZE)
		content.ptr[(size_t)(data[0] << 8 | data[1]) % content.len] = data[2];
	store_again(value_unpack(buf_bytes(&content), &room), &once);
	if (stored_decode(buf_bytes(&once), &stored) < 0)
		abort();
	store_again(stored.map, &twice);
	if (once.len != twice.len || memcmp(once.ptr, twice.ptr, once.len) != 0)
		abort();
	return 0;
}

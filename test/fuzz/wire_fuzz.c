/* Any bytes, in any pieces, through all that a daemon does to a message before its handler. */
#include <errno.h>

#include "proto/verbs/verbs.h"
#include "proto/verbs/viewer_tty_codec.h"
#include "proto/wire/message.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void use(const struct message *m)
{
	AUTO(pack_free) struct pack echo = { 0 }, details = { 0 };
	struct termios tty = { 0 };
	struct error err;

	message_failed(m, &err);
	verb_find(value_bytes(m->method, NULL), DAEMON_PADI);
	for (enum verb_id id = 0; id < VERBS; id++)
		verb_check(id, RIGHTS_ALL, m->body, &err, &details);
	value_facts(m->body, "facts");
	value_termios(m->body, "tty", &tty);
	pack_exit(&echo, "exit", value_exit(m->body, "exit"));
	pack_value(&echo, "body", m->body);
	pack_finish(&echo);
}

/* Returns how many messages there were before the end, or before a refusal. */
static size_t read_in_pieces(struct bytes stream, size_t piece)
{
	AUTO(message_reader_free) struct message_reader in = message_reader_new(true);
	size_t count = 0;

	for (int rc = -EAGAIN; rc == 0 || (rc == -EAGAIN && stream.len);) {
		AUTO(message_free) struct message m = { 0 };
		size_t len = rc ? MIN(piece, stream.len) : 0;

		memcpy(message_reader_reserve(&in, len), stream.ptr, len);
		in.data.len += len;
		stream = bytes_skip(stream, len);
		if ((rc = message_reader_next(&in, &m)) == 0) {
			use(&m);
			count++;
		}
	}
	return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes stream = { data, size };

	if (read_in_pieces(stream, size) != read_in_pieces(stream, 1 + size % 7))
		abort();
	return 0;
}

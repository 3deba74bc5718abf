/* Any bytes through the small parsers at the edges: a terminal's input, and its output as a viewer
 * follows it. */
#include "clients/cli/viewer/keyboard.h"
#include "clients/cli/viewer/modes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void type(struct bytes keys, size_t piece, char escape)
{
	AUTO(keyboard_free) struct keyboard k = { .escape = escape };
	AUTO(buf_free) struct buf out = { 0 };
	bool reports = memmem(keys.ptr, keys.len, "997", 3);

	k.probe = (struct probe){ .unanswered = escape ? 1 : 0, .cursor_asked = true };
	for (size_t at = 0; at < keys.len; at += piece)
		keyboard_feed(&k, (struct bytes){ keys.ptr + at, MIN(piece, keys.len - at) }, &out);
	keyboard_flush(&k, &out);
	/* With no escape and no probe, every byte is the program's. */
	if (!escape && !reports && !bytes_equal(buf_bytes(&out), keys))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes input = { data, size };
	AUTO(buf_free) struct buf undo = { 0 };
	struct modes modes = { 0 };

	type(input, 1 + size % 11, 0);
	type(input, 1 + size % 11, '~');
	modes_track(&modes, input);
	modes_undo(&modes, 80, &undo);
	return 0;
}

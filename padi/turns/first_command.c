#include "padi/turns/first_command.h"

#include "padi/base/text.h"
#include "proto/screen/strip.h"
#include "proto/store/reader.h"

enum { NOT_EXECUTABLE = 126, NOT_FOUND = 127, OUTPUT_MAX = 2 * KIB, MESSAGE_SIZE = 200 };

char *first_command_failure(const struct terminal *t)
{
	const struct record *r = terminal_record(t);
	const struct store *store = terminal_store(t);
	int status = terminal_observed(t)->command.status;
	AUTO(store_copy_free) struct store_copy copy = { 0 };
	AUTO(buf_free) struct buf output = { 0 }, text = { 0 };
	enum strip_state state = STRIP_TEXT;
	struct screen_head head;
	char message[MESSAGE_SIZE];

	if (r->launch != LAUNCH_SHELL || !r->command || !store || store->line.entered_ms ||
	    (status != NOT_FOUND && status != NOT_EXECUTABLE) ||
	    store_read_metadata(store, &copy, &head) < 0)
		return NULL;
	uint64_t from = head.metadata[SCREEN_MARK_OUTPUT].offset,
	         to = head.metadata[SCREEN_MARK_FINISHED].offset;

	if (to > from)
		store_read_output_at(store, from, MIN(to - from, OUTPUT_MAX), &output);
	strip_escapes(&state, buf_bytes(&output), &text);
	text_set_line(message, sizeof message, buf_bytes(&text));
	return xasprintf("`%.80s` %s: %s", r->command,
	                 status == NOT_FOUND ? "was not found" : "could not be run", message);
}

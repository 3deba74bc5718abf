/* typed_line.h: track typed keys, to tell whether a half-written line is waiting at the prompt.
 * When that is uncertain, it counts as waiting: a needless refusal is better than a person's lost
 * text. */
#pragma once
#include "proto/keys/tokenizer.h"
#include "proto/store/layout.h"

struct keystroke {
	int64_t typist; /* a script's token; 0 for a person */
	uint64_t offset;
	int64_t ms;
};

/* The store's line; or an empty one if the shell's marks show that its keys went to an earlier
 * program, such as the q that ended a pager. head is that of a published screen. */
struct store_line typed_line_current(const struct store *store, const struct screen_head *head);
/* Whether no text has followed the end of the latest prompt, where a shell echoes what is typed. */
bool typed_line_prompt_is_empty(const struct store *store, const struct screen_head *head);

void typed_line_update(struct store_line *line, struct key_token token, struct keystroke stroke);
/* Update the line for all of a script's input. Long input counts as text and its last byte. */
void typed_line_update_script(struct store_line *line, struct bytes data, struct keystroke stroke);

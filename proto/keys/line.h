/* line.h: follow keys as they are typed, to tell whether a line has been left half written.
 * In doubt it has: the price of that is a refusal, and of the opposite a person's lost words. */
#pragma once
#include "proto/keys/token.h"
#include "proto/store/layout.h"

struct keystroke {
	int64_t typist; /* a script's token; 0 for a person */
	uint64_t offset;
	int64_t ms;
};

/* The store's line, less what a shell's marks show to have gone to an earlier program, such as the
 * q that ended a pager. head is that of a published screen. */
struct store_line line_now(const struct store *store, const struct screen_head *head);
/* Whether no text has followed the end of the latest prompt, where a shell echoes what is typed. */
bool line_prompt_is_bare(const struct store *store, const struct screen_head *head);

void line_follow(struct store_line *line, struct token token, struct keystroke stroke);
/* All of a script's input, in bounded time. */
void line_follow_script(struct store_line *line, struct bytes data, struct keystroke stroke);

/* input/submit.h: type a prompt, and press Enter once the program has taken it. Nothing is typed
 * into an agent's dialog or onto a person's half-written line. */
#pragma once
#include "padi/input/sender.h"

enum {
	SUBMIT_TEXT, /* the sender's writes, in order; any more are Enter again */
	SUBMIT_ENTER,
	SUBMIT_CONFIRM_MS = 15000, /* for an agent to show that a turn has begun */
};

/* Zero-initialised is the start. */
struct submission {
	bool own_turn; /* an option: the agent must be between turns, with an empty box */
	bool to_agent, pasted, over;
	int64_t starting_ms; /* when the shell was last busy with its start-up files; else 0 */
	int64_t boxless_ms;  /* since when the agent has shown no input box; else 0 */
	int64_t taken_ms;    /* when the program was last found to have read all; else 0 */
	int64_t asked_ms;    /* when that was last asked */
};

/* One step, for a sender whose call has `text`. Returns 1 once the prompt is submitted, 0 if a look
 * is arranged, or fails: with kind "awaiting" for a dialog, "draft", "not-submitted" if the text
 * was typed but Enter could not be, or "unconfirmed" if the agent leaves Enter unread. */
int submit_advance(struct sender *s, struct submission *sub, const struct input_snapshot *v,
                   struct error *err);

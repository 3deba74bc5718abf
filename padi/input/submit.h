/* submit.h: type a prompt, and press Enter once the program has read it. The number of writes that
 * the sender has made says which stage it is in:
 *
 *   0  Wait until it is safe to type: no dialog, no person's half-written line. Write the text.
 *   1  Wait until the program has read the text and drawn it. Write Enter.
 *   2+ Wait until an agent shows that it has taken the prompt, repeating Enter if need be. */
#pragma once
#include "padi/input/sender.h"

enum {
	SUBMIT_TEXT, /* the sender's writes, in order; any more are Enter again */
	SUBMIT_ENTER,
};

/* How long an agent has to show that a turn has begun. */
#define SUBMIT_CONFIRM_MS clock_env_ms("KOLU_TEST_SUBMIT_CONFIRM_MS", 15000)

/* Zero-initialise it. */
struct submission {
	bool own_turn; /* an option: the agent must be between turns, with an empty box */
	bool to_agent, pasted, is_done;
	int64_t starting_ms; /* when the shell was last busy with its start-up files; else 0 */
	int64_t no_box_ms;   /* since when the agent has shown no input box; else 0 */
	int64_t untyped_ms;  /* since when its box has shown text that nobody typed; else 0 */
	int64_t all_read_ms; /* when the program was last found to have read all; else 0 */
	int64_t asked_ms;    /* when kaval was last asked about that */
	/* For a program that only reports its state: whether it would read a line. */
	struct {
		struct process root;
		int64_t checked_ms;
		bool is_ignored;
	} line;
	struct sender *sender; /* to resume when kaval or a job answers */
};

/* What padi/turns, a higher layer, has to say before each of the first two writes. */
struct submit_guard {
	/* Returns 1 to go on, 0 to be asked again soon, or fails. */
	int (*may_type)(struct terminal *t, bool own_turn, struct error *err);
	/* For a prompt to an agent. It is asked again until it agrees. */
	bool (*may_enter)(struct terminal *t, int64_t token, struct bytes prompt);
};
void submit_set_guard(const struct submit_guard *wanted);
/* Whether an agent is, or may be, about to show itself. */
bool submit_expects_agent(const struct input_snapshot *snap);

/* One step, for a sender whose args have `text`. Returns 1 once the prompt is submitted, 0 if
 * another step is arranged, or fails: with ERR_AWAITING for a dialog, ERR_DRAFT, ERR_NOT_SUBMITTED
 * if the text was typed but Enter could not be, or ERR_UNCONFIRMED if the agent leaves Enter
 * unread. */
int submit_advance(struct sender *s, struct submission *sub, const struct input_snapshot *snap,
                   struct error *err);

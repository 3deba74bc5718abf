/* control_key.h: pick the control key, and the command key that follows it, out of the input.
 *
 * The control key makes it *pending*. The next key ends that, and is a command, unless it is the
 * control key again, which is typed. A paste or a click ends it too, and is passed on.
 *
 * The kitty protocol can also report modifiers and releases. So a modifier's press is held back
 * until the next token shows what it was for, and the release of a key that kolu took is dropped.
 */
#pragma once
#include "proto/keys/chord.h"

/* Set the key, and zero the rest. With no key, everything is passed on. */
struct control_key {
	struct chord key;
	bool is_pending;
	struct tokenizer tokenizer;
	struct buf held;       /* presses of modifiers */
	bool drops_releases;   /* the latest key was kolu's */
	struct chord taken[2]; /* kolu's latest keys, until their release */
};

void control_key_free(struct control_key *c);

/* The token at the front of typed, which is not empty and ends with a whole token. It changes *c
 * only through *tokenizer, which the caller stores once it takes the token. */
struct key_token control_key_peek(const struct control_key *c, struct bytes typed,
                                  struct tokenizer *tokenizer);

enum key_use {
	KEY_USED,    /* nothing more is to be done */
	KEY_PASSED,  /* it was appended to out, after any modifiers that were held */
	KEY_COMMAND, /* the caller runs the command of this key */
};
enum key_use control_key_take(struct control_key *c, struct key_token token, struct buf *out);
/* A key that was passed has gone to one of kolu's own views, and not to a program. */
void control_key_note_taken(struct control_key *c, struct key_token token);

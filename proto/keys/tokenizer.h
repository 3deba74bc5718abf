/* tokenizer.h: split what a real terminal sends into keys, reports and replies. */
#pragma once
#include "proto/lib/base.h"

enum key_token_kind {
	TOKEN_KEY,      /* a press or a repeat, or anything unrecognised */
	TOKEN_MODIFIER, /* Shift or its like, pressed alone */
	TOKEN_RELEASE,
	TOKEN_CLICK,
	TOKEN_MOTION,
	TOKEN_FOCUS,
	TOKEN_PASTE, /* a piece of a paste, its markers included */
	TOKEN_REPLY,
	TOKEN_PARTIAL, /* all that is left may be the start of a sequence */
};

struct key_token {
	enum key_token_kind kind;
	struct bytes text;
	uint32_t character; /* what a key types, in any keyboard protocol; 0 if nothing */
};

/* Zero-initialised is outside a paste. */
struct tokenizer {
	bool pasting;
	uint8_t end_matched; /* bytes of the paste's end marker seen so far */
};

/* The token at the front of in, which is not empty. TOKEN_PARTIAL leaves *t unchanged. */
struct key_token tokenizer_next(struct tokenizer *t, struct bytes in);

/* Whether a person caused the token. Mouse motion, focus changes and key releases do not count. */
bool key_token_is_human(struct key_token token);

/* In a CSI token, sub-parameter sub (after ':') of parameter index (after ';'); else absent. */
uint32_t key_token_parameter(struct bytes csi, unsigned index, unsigned sub, uint32_t absent);

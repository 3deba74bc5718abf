/* names.h: the key names that `send` accepts, and the bytes that a terminal sends for each. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/lib/error.h"

/* The keyboard modes that the program has set. Zero is the default. */
struct key_modes {
	bool application_cursor;
	uint8_t kitty_flags, modify_other_keys;
};

/* Append the key's bytes. Fails for an unknown name. */
int key_encode(const char *name, struct key_modes modes, struct buf *out, struct error *err);

/* record_digest.h: hashes that change when a terminal's Record changes in a way worth reporting. */
#pragma once
#include "padi/terminal/terminal.h"

struct record_digest {
	int64_t record_hash, title_hash;
	bool is_pending; /* a sensor has yet to report */
};

struct record_digest record_digest_of(const struct terminal *t);

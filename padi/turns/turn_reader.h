/* turn_reader.h: read a terminal's turns, from memory and from its log. A reader is a copy, so it
 * can be passed to another thread. Its reads block. */
#pragma once
#include "padi/turns/tracker.h"

/* Zero-initialised has no turns. */
struct turn_reader {
	char id[ID_SIZE];
	int64_t last_number;
	struct turn_list recent; /* these are newer than the log's */
	int64_t *numbers;        /* of all turns, once they are listed */
	size_t count;
};

/* k may be NULL. */
struct turn_reader turn_reader_new(const struct tracker *k);
void turn_reader_free(struct turn_reader *r);
/* Fill in numbers and count. */
void turn_reader_list(struct turn_reader *r);
/* Fails with ERR_UNKNOWN_TURN, or if its file cannot be read. */
int turn_reader_get(const struct turn_reader *r, int64_t number, struct turn *out,
                    struct error *err);

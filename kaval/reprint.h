/* reprint.h: notice when a program erases its history only to print it again.
 *
 * Agents that draw on the main screen do so after a resize, and when text above the screen changes.
 * A window that keeps its scrollback is spared the erasure, so it must be spared the second copy
 * too. An erasure counts as the start of a *reprint* if it is part of a synchronized update or
 * closely follows a resize. The reprint lasts until the output pauses. */
#pragma once
#include "proto/lib/base.h"

/* Zero-initialised has seen nothing. */
struct reprint {
	uint64_t erased_offset; /* the output up to here may erase the history */
	uint64_t end_line;      /* the lines before this one are a reprint's, or older */
	int64_t resized_ms, began_ms, last_output_ms;
	bool has_new_erasure;
};

void reprint_note_resize(struct reprint *r);
/* The program is erasing a history of that many lines. */
void reprint_note_erasure(struct reprint *r, uint64_t lines, bool in_frame);
/* Output has been parsed up to that offset, and so many lines have ever entered the history. */
void reprint_note_output(struct reprint *r, uint64_t offset, uint64_t lines_ever);
/* How soon a reprint may be over; 0 if none is under way. */
int reprint_left_ms(const struct reprint *r);

#include "kaval/reprint.h"

#include "proto/lib/clock.h"

enum { AFTER_RESIZE_MS = 2000, LONGEST_MS = 1000 };
#define PAUSE_MS clock_env_ms("KOLU_TEST_REPRINT_PAUSE_MS", 40)

void reprint_note_resize(struct reprint *r)
{
	r->resized_ms = clock_now_ms();
}

void reprint_note_erasure(struct reprint *r, uint64_t lines, bool in_frame)
{
	int64_t now_ms = clock_now_ms();
	bool follows_resize = r->resized_ms && now_ms - r->resized_ms < AFTER_RESIZE_MS;

	r->has_new_erasure = true;
	if (lines && (in_frame || follows_resize) && !reprint_left_ms(r))
		r->began_ms = r->last_output_ms = now_ms;
}

int reprint_left_ms(const struct reprint *r)
{
	if (!r->began_ms)
		return 0;
	return clock_left_ms(MIN(r->last_output_ms + PAUSE_MS, r->began_ms + LONGEST_MS));
}

void reprint_note_output(struct reprint *r, uint64_t offset, uint64_t lines_ever)
{
	if (r->has_new_erasure)
		r->erased_offset = offset;
	r->has_new_erasure = false;
	if (!reprint_left_ms(r)) {
		r->began_ms = 0;
		return;
	}
	r->last_output_ms = clock_now_ms();
	r->end_line = lines_ever;
}

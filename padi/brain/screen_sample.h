/* screen_sample.h: detects that a terminal has gone quiet on a new screen, and copies that screen's
 * text. It only reads a store. A test checks that it links no code that could write anywhere. */
#pragma once
#include "proto/store/layout.h"

/* Zero-initialised is no sample. */
struct screen_sample {
	uint64_t hash;      /* screen_hash, which kaval checks before it types a reading's keys */
	uint64_t text_hash; /* of the text alone */
	uint32_t size;      /* columns and rows */
	uint64_t inputs;    /* how many times the terminal had been typed into */
	bool has_draft;     /* a person has begun to type a line */
	char *screen;       /* the visible rows, with soft wraps joined */
	char *prompt;       /* the cursor's line, or the nearest line above it that is not blank */
};
void screen_sample_free(struct screen_sample *s);
struct screen_sample screen_sample_dup(const struct screen_sample *s);

struct screen_sampler {
	int64_t quiet_ms;
	uint64_t hash;   /* of the last sample; 0 to have the present screen sampled again */
	uint64_t offset; /* the output offset at which the terminal was last found quiet */
};

enum { SCREEN_SAMPLE_IDLE = -1 };
/* If there is a new, quiet screen, fill the empty *out. Returns the time until the next poll, or
 * SCREEN_SAMPLE_IDLE if none is needed until there is output past sampler->offset. */
int64_t screen_sample_poll(struct screen_sampler *sampler, const struct store *store,
                           int64_t now_ms, struct screen_sample *out);

/* screen_evidence.h: what one process has said and drawn in its terminal. */
#pragma once
#include "padi/sensors/agents/adapter.h"
#include "padi/sensors/agents/verdict.h"

/* The output up to an offset is not the present process's. */
struct floor {
	uint64_t offset;
	struct buf reports; /* the status reports that stood then */
};

void floor_copy(struct floor *to, const struct floor *from);
/* Make floor->reports those of the standing reports that were made before its offset. */
void floor_sift(struct floor *floor, struct bytes reports, const struct store *store);

/* Set adapter (which may be NULL) and floor, and zero the rest. */
struct screen_evidence {
	const struct adapter *adapter;
	struct floor floor;

	struct evidence evidence;
	char title[LINE_SIZE];
	uint64_t offset;        /* of the screen that was last read */
	uint64_t signal_offset; /* of the latest report or title that told a state */
	uint64_t turn_offset;   /* of the latest that only a turn gives */
	uint64_t generation;
};

enum screen_evidence_news {
	SCREEN_EVIDENCE_SIGNAL = 1 << 0, /* a report, a title or a change in its controls */
	SCREEN_EVIDENCE_TURN = 1 << 1,   /* it was at rest, and has been in a turn since */
};

/* Returns enum screen_evidence_news. It costs nothing if the screen is as it was. */
unsigned screen_evidence_look(struct screen_evidence *w, const struct store *store);
/* What that agent's input box holds just now. */
enum agent_box screen_evidence_box(const struct adapter *adapter, const struct store *store);

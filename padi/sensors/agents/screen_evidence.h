/* screen_evidence.h: what one agent's output says of its state: reports, title and controls. */
#pragma once
#include "padi/sensors/agents/osc7501.h"
#include "padi/sensors/agents/reported_conversation.h"
#include "padi/sensors/agents/screen_rules.h"
#include "proto/store/layout.h"

/* Where a program's own output starts. Earlier titles and reports were left by other programs. */
struct output_start {
	uint64_t offset;
	struct buf stale; /* the OSC 7501 reports that were in force at that offset */
};

void output_start_copy(struct output_start *to, const struct output_start *from);
/* reports are those in force now. The ones that were output before the offset become stale. */
void output_start_set(struct output_start *start, uint64_t offset, struct bytes reports,
                      const struct store *store);

/* Set definition (which may be NULL) and start, and zero the rest. */
struct screen_evidence {
	const struct definition *definition;
	struct output_start start;
	pid_t pid; /* the agent's, in its own namespace; it may be set later */

	struct osc7501_status status;
	struct reported_conversation conversation;
	char title[LINE_SIZE];
	struct state_report title_report, controls;
	bool has_keyboard; /* the agent has begun to read it */
	bool starting;     /* its title or files may say that it is ready before it is */

	int64_t rest_until_ms,
	        rest_ms;  /* after a rule has been too slow, none is tried for a while */
	bool has_skipped; /* a screen has come during that rest */

	uint64_t generation, offset; /* of the screen that was last read */
	uint64_t signal_offset;      /* of the latest report, title or control that gave a state */
	uint64_t turn_offset;        /* of the latest one that implies a turn */
};

enum {
	SCREEN_EVIDENCE_SIGNAL = 1 << 0, /* there is a new report, title or control */
	SCREEN_EVIDENCE_TURN = 1 << 1,   /* the agent was idle, and has begun a turn since */
};

/* Returns those flags. It costs nothing if the screen has not changed. */
unsigned screen_evidence_poll(struct screen_evidence *e, const struct store *store);
/* Both read the screen as it is now. The first returns 0 or a negative errno. */
int screen_evidence_view(const struct store *store, struct viewport *out);
struct box_report screen_evidence_box(const struct definition *definition,
                                      const struct store *store);
/* The reply of an agent that has no transcript, as screen_rules_read_reply gives it. NULL if its
 * output says it better: the definition has no rule for it, and the screen is the normal one. */
char *screen_evidence_reply(const struct definition *definition, const struct store *store,
                            bool *is_cut);

/* sensors/agents/pairing.h: which conversation is this terminal's, for the agents whose files name
 * no process. It takes evidence from the terminal itself, and a tie chooses none. */
#pragma once
#include "padi/sensors/agents/excerpt.h"
#include "padi/sensors/agents/switching.h"

/* How long after a turn begins its prompt may still be on its way to the files. */
enum { PAIRING_SLACK_MS = 2000 };

struct pairing {
	struct reading *reading;
	struct buf screen;
	struct switching switching;
	bool in_doubt; /* of the latest turn */
	struct transcript best;
	unsigned points, runner_up, offers;
};

/* INT64_MAX if none was seen to begin. */
int64_t pairing_turn_age_ms(struct turn_clue turn);
/* Whether the latest turn in the terminal is not known to be that conversation's. */
bool pairing_in_doubt(const struct transcript_facts *facts, struct turn_clue turn);

/* The agent has turned away from the reading's conversation. No prompt up to that one's last is
 * evidence any more, unless the title names its conversation. */
void pairing_leave(struct reading *r);

/* False if there is nothing to decide; *p then needs no pairing_close. */
bool pairing_open(struct pairing *p, struct reading *r);
/* Whether it is worth reading that conversation to offer it. */
bool pairing_admits(const struct pairing *p, const char *id);
/* Takes *candidate. directory is where it works, or NULL if that is known to be ours. */
void pairing_offer(struct pairing *p, struct transcript *candidate, const char *directory);
/* Make the winner, if there is one, the reading's conversation, and say so. */
bool pairing_close(struct pairing *p);
/* In place of pairing_close, to decide nothing. */
void pairing_cancel(struct pairing *p);

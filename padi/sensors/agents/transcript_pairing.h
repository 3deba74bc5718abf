/* transcript_pairing.h: decide which conversation is this terminal's, for agents whose files name
 * no process. On each read a reader calls _start, offers the likely conversations, and calls
 * _decide. An offer is scored in one of two ways, and a tie chooses none:
 *
 *   by turn    While the latest turn is unmatched: did the conversation's last prompt come as that
 *              turn began, and are that prompt, its reply and its name on the screen?
 *   by switch  After an action such as /resume or /fork, if the conversation has had no prompt
 *              since: does it fit the title and the screen better than the current one? */
#pragma once
#include "padi/sensors/agents/agent_files.h"
#include "padi/sensors/agents/transcript_text_match.h"

/* How far apart the start of a turn and the time of its prompt in the files may be. */
enum { PAIRING_SLACK_MS = 2000 };

/* Start it zeroed. */
struct transcript_pairing {
	struct agent_files *files;
	struct buf screen;             /* as text_match_letters gives it */
	bool is_unmatched, may_switch; /* whether offers are scored by turn, and by switch */
	bool current_is_shown;         /* the terminal still shows the current conversation */
	bool saw_new; /* an empty conversation was opened at the time of the action */
	unsigned offers;
	struct {
		struct transcript transcript;
		unsigned score;
		bool is_tied;
	} by_turn, by_switch; /* the best offers so far */
};

/* INT64_MAX if no turn was seen to begin. */
int64_t turn_start_age_ms(struct turn_start turn);
/* Whether the terminal has no conversation yet, or a recent turn has not appeared in it. */
bool transcript_pairing_is_unmatched(const struct transcript_facts *facts, struct turn_start turn);
/* Forget the current conversation, which the agent has left. From now on, prompts up to its last
 * one count only for a conversation that the title names. */
void transcript_pairing_leave(struct agent_files *af);

/* Returns false if there is nothing to decide. */
bool transcript_pairing_start(struct transcript_pairing *p, struct agent_files *af);
void transcript_pairing_free(struct transcript_pairing *p);
/* Cheap tests of whether a conversation is worth reading. name is "" if unknown. */
bool transcript_pairing_wants(const struct transcript_pairing *p, const char *id);
bool transcript_pairing_may_switch_to(const struct transcript_pairing *p, int64_t opened_at,
                                      const char *name);
/* May move *t away. The caller frees it in either case. */
void transcript_pairing_offer(struct transcript_pairing *p, struct transcript *t);
/* Offer a conversation that some process opened at that time, and that has had no prompt. */
void transcript_pairing_offer_new(struct transcript_pairing *p, int64_t opened_at);
/* Whether the offers so far say that the agent has switched to an empty conversation. */
bool transcript_pairing_is_new(const struct transcript_pairing *p);
/* Update the current conversation. Returns whether an offered one has become current. */
bool transcript_pairing_decide(struct transcript_pairing *p);

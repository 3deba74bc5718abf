/* state.h: what padi must remember of a terminal's agent beside its ended turns, so that the next
 * padi can go on from there. It is a plain value, stored whole in the file `state`. */
#pragma once
#include "padi/git/tree_snapshot.h"
#include "padi/turns/turn.h"
#include "proto/lib/list.h"
#include "proto/lib/process.h"

/* These values are stored. */
enum attention_reason {
	ATTENTION_NONE,
	ATTENTION_FINISHED,
	ATTENTION_FAILED,
	ATTENTION_LIMITED,
	ATTENTION_CRASHED,
	ATTENTION_CUT_OFF,
	ATTENTION_QUESTION,
};

struct attention {
	enum attention_reason reason;
	int64_t since;
	char *detail; /* may be NULL */
};

/* A turn that is under way or has just ended. */
struct recent_turn {
	TAILQ_ENTRY(recent_turn) entry;
	struct turn turn;
	int64_t prompt_at; /* the transcript's turn that it follows; 0 if none is known */
	int64_t first_tool_at;
	int64_t earliest_at; /* the earliest that its prompt can be dated in the transcript */
	bool is_claimed;     /* kolu has submitted its prompt */
	bool is_interrupted; /* `kolu interrupt` is ending it */
	/* Snapshots of the checkout: the last from before it was seen to begin, the first since,
	 * and the first after its end. */
	struct tree_snapshot earlier, first, after;

	/* The rest is not stored. A turn that is WRITTEN is not stored here at all. */
	enum turn_stage {
		STAGE_RUNNING,
		STAGE_ENDED,     /* its last snapshot is still to come */
		STAGE_RECORDED,  /* it has all its snapshots */
		STAGE_COMPARING, /* a job is making its diff */
		STAGE_COMPLETE,
		STAGE_WRITING,
		STAGE_WRITTEN,
	} stage;
	bool has_asked_first, has_asked_after; /* for those snapshots */
	bool is_inferred; /* it has ended by the agent's state, ahead of the transcript */
	struct buf diff;  /* as it is stored, until it is */
};

/* A prompt for which kolu is about to press Enter, or has, and whose turn is yet to be seen. */
struct submitted_prompt {
	TAILQ_ENTRY(submitted_prompt) entry;
	char *text;
	int64_t token, ticket; /* its sender's; and 0 unless it was queued */
	int64_t typed_at;
	int64_t entered_at, entered_offset; /* 0 until the receipt of its Enter is seen */
	bool is_abandoned; /* its sender has given up, and left the text in the input box */
	int64_t changes;   /* not stored: the tracker's count of changes, which has this one */
};

struct queued_prompt {
	TAILQ_ENTRY(queued_prompt) entry;
	char *text;
	char *kind; /* of the agent that it is for; NULL for the first that runs there */
	int64_t ticket, queued_at;
	int64_t token;   /* of the next or present attempt to submit it */
	int64_t changes; /* as in struct submitted_prompt */
};

enum { STATE_RECEIPTS = 128 };

struct turn_state {
	int64_t last_number, last_ticket, total_tokens;
	TAILQ_HEAD(recent_turns, recent_turn) turns; /* these three have the oldest first */
	TAILQ_HEAD(submitted_prompts, submitted_prompt) submitted;
	TAILQ_HEAD(, queued_prompt) queue;

	/* The agent that is followed. Its pid is 0 if there is none. */
	struct followed_agent {
		struct process process;
		char *kind, *session_id, *transcript_path;
		int64_t started_at, start_offset;
		int64_t turn_offset;      /* its own, as of the last update */
		int64_t program_identity; /* see outdated.h; 0 until it has been read */
		bool is_interactive;      /* it has a definition, and is not a one-shot */
		bool is_ready;            /* it has started to read its keyboard */
		bool has_had_turn;
		bool has_had_submission;
		bool is_death_seen; /* someone woke it before its end had been judged */
	} agent;
	/* The newest turn that has been taken from a transcript. */
	struct {
		char *session_id;
		int64_t prompt_at;
	} cursor;
	/* The last turn to end. */
	struct {
		int64_t number, started_at, ended_at;
		enum turn_outcome outcome;
	} last;
	/* The last agent has died unasked, and no other has started. kind is NULL if not. */
	struct {
		char *kind;
		int64_t at;
		bool is_resumable; /* it had got as far as reading its keyboard */
	} death;
	struct process replaced;  /* the agent that a refresh is restarting; else pid 0 */
	bool has_checked_command; /* whether the terminal's first command could be run */

	struct attention unseen; /* never a question */
	struct {
		char *id;
		int64_t since;
	} dialog; /* the latest */
	/* The `since` of the latest attention to be announced: any but a question, and a question.
	 */
	int64_t announced_since[2];
	/* The latest. If a later one has overlapped a turn, this stays, with began_at 0. */
	struct tree_snapshot snapshot;
	/* What the latest calls led to, for a client that repeats one: a turn's number, or a
	 * ticket. */
	struct call_receipt {
		int64_t token, result;
	} receipts[STATE_RECEIPTS];
};

/* Call it first; the lists point into *state, which must not move. */
void turn_state_init(struct turn_state *state);
void turn_state_free(struct turn_state *state);
void followed_agent_free(struct followed_agent *agent);
/* Each takes its item off its list. */
void turn_state_drop_turn(struct turn_state *state, struct recent_turn *turn);
void turn_state_drop_submitted(struct turn_state *state, struct submitted_prompt *prompt);
void turn_state_drop_queued(struct turn_state *state, struct queued_prompt *prompt);

/* Each returns NULL if there is none. */
struct recent_turn *turn_state_running(const struct turn_state *state);
struct recent_turn *turn_state_find_turn(const struct turn_state *state, int64_t number);
struct queued_prompt *turn_state_find_queued(const struct turn_state *state, int64_t ticket);
int64_t turn_state_count_queued(const struct turn_state *state);

void turn_state_add_receipt(struct turn_state *state, int64_t token, int64_t result);
/* 0 if there is none. */
int64_t turn_state_find_receipt(const struct turn_state *state, int64_t token);

void turn_state_encode(const struct turn_state *state, struct pack *out);
/* Fill the empty *out. map need not be trusted. */
void turn_state_decode(value *map, struct turn_state *out);
/* Drop every text but those of the queue. */
void turn_state_redact(struct turn_state *state);

/* input/sender.h: a call that types into a terminal: its place among the others, and its writes.
 *
 * A sender is driven by one function, look, which is called whenever something may have changed.
 * Each write is filed in the store under a token made from the call's, so the retry of a call that
 * a restart cut short finds how far it got, and goes on from there. */
#pragma once
#include "padi/input/prompt.h"
#include "proto/lib/clock.h"

enum { SENDER_WRITES_MAX = 5 };
#define SENDER_STALL_MS clock_env_ms("KOLU_TEST_SEND_STALL_MS", 30000)

struct sender;

/* Both functions return 0, having answered or arranged to be called again, or fail. */
struct sender_kind {
	size_t size;      /* of the struct that starts with the sender */
	bool observes;    /* each look runs the sensors */
	bool takes_turns; /* a terminal serves one of these at a time, from its write to its end */
	int (*look)(struct sender *s, const struct input_snapshot *v, struct error *err);
	/* The terminal is no longer active. t is NULL if it has been removed. */
	int (*ended)(struct sender *s, const struct terminal *t, struct error *err);
	void (*release)(struct sender *s); /* optional */
};

struct sender {
	TAILQ_ENTRY(sender) entry;
	const struct sender_kind *kind;
	struct call *call;
	char id[ID_SIZE];
	int64_t token;
	int64_t began_ms, deadline_ms; /* from the first try; INT64_MAX for none */
	int64_t stalled_ms;            /* since when it has not been queued; 0 while it is */
	int64_t command_seen_ms;       /* for the gate; 0 at first */
	struct prompt_interrupts interrupts;

	enum {
		PLACE_IN_LINE, /* later senders wait for it */
		PLACE_ASIDE,   /* nobody does */
		PLACE_HOLDING, /* everybody does, and it goes on even if its client leaves */
	} place;
	bool needs_screen; /* a look waits for the store to show all output */
	bool busy;         /* it awaits a callback, which calls sender_resume */
	bool recalled, writing;

	unsigned writes;
	struct store_receipt sent[SENDER_WRITES_MAX];

	struct terminal_listener listener;
	struct timer timer;
};

/* Returns the new sender, zeroed past its own fields, or fails the call. The first look comes with
 * sender_resume. */
void *sender_new(struct call *call, const struct sender_kind *kind);
void sender_resume(struct sender *s);
/* Look again after that long, or sooner. Returns 0. */
int sender_rest(struct sender *s, int64_t ms);
/* Look again when something changes. It waits for another's work, which has no time limit. */
int sender_queue(struct sender *s);
/* Look again soon, but after 30 s of it fail with kind "not-ready": "terminal ID8 WHY". */
int sender_stall(struct sender *s, const char *why, struct error *err);
/* Frees the sender and *result. Returns 0. */
int sender_answer(struct sender *s, struct pack *result);

/* If not, it is looked at again when that may have changed. */
bool sender_has_keyboard(struct sender *s, const struct input_snapshot *v);
bool sender_has_turn(const struct sender *s);
void sender_step_aside(struct sender *s);

/* Of a sender's writes, counted from 0. The first has the call's own. */
int64_t sender_token(int64_t call_token, unsigned write);
/* Make the next write, on the conditions of pty_writeIf unless those are NULL; they are moved. The
 * next look finds it among those sent, or not if a condition failed. Returns 0. */
int sender_write(struct sender *s, struct bytes data, struct pack *conditions);

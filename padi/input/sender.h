/* sender.h: what `send`, `ask`, `exec` and the prompt queue share: a task that types into a
 * terminal.
 *
 * Each kind of sender has a step function, which is called with a fresh snapshot whenever something
 * may have changed. A step answers the call, fails it, makes one write, or asks to be called again.
 *
 * Senders to one terminal are served in order of arrival; `order` says who must wait for whom.
 *
 * kaval keeps a receipt for each write, under a token derived from the call's. When a client
 * repeats a call that a restart cut short, the new sender finds those receipts and goes on from
 * there. */
#pragma once
#include "padi/input/shell_prompt.h"
#include "proto/lib/clock.h"

enum { SENDER_WRITES_MAX = 5 };
#define SENDER_RETRY_MS clock_env_ms("KOLU_TEST_SEND_STALL_MS", 30000)

struct sender;

/* Both functions return 0, having answered or arranged to be called again, or fail. */
struct sender_kind {
	size_t size;        /* of the struct that starts with the sender */
	bool observes;      /* each snapshot runs the sensors */
	bool is_serialized; /* one such sender per terminal at a time, from write to answer */
	int (*step)(struct sender *s, const struct input_snapshot *snap, struct error *err);
	/* Replaces step once the terminal is not active. t is NULL if it has been removed. */
	int (*ended)(struct sender *s, const struct terminal *t, struct error *err);
	void (*release)(struct sender *s); /* optional */
	/* Only for a sender without a call: it has answered or failed, and is about to be freed. */
	void (*finished)(struct sender *s, const struct error *err);
};

struct sender {
	TAILQ_ENTRY(sender) entry;
	const struct sender_kind *kind;
	struct call *call; /* NULL for one of padi's own */
	value *args;       /* the call's */
	char id[ID_SIZE];
	int64_t token;
	int64_t began_ms, deadline_ms; /* from the first try; INT64_MAX for none */
	int64_t trying_since_ms;       /* since when it has been free to act; 0 while it waits */
	int64_t command_seen_ms;       /* for first_input_gate_check; 0 at first */
	struct shell_prompt_interrupts interrupts;

	enum {
		ORDER_QUEUED,    /* later senders wait for it */
		ORDER_PASSABLE,  /* no sender waits for it */
		ORDER_EXCLUSIVE, /* all others wait, and it goes on even if its client leaves */
	} order;
	bool needs_screen;    /* each step waits until the store shows all output */
	bool awaits_callback; /* no step runs until a callback calls sender_resume */
	bool knows_writes;    /* false until the receipts of an earlier try have been looked for */
	bool writing;
	bool has_finished; /* it has only its answer left to give, so it holds up no other */

	unsigned writes;
	struct store_receipt sent[SENDER_WRITES_MAX];

	struct terminal_listener listener;
	struct timer timer;
};

/* Returns the new sender, zeroed past its own fields, or fails the call. sender_resume runs the
 * first step. */
void *sender_new(struct call *call, const struct sender_kind *kind);
/* The same, for another terminal than the call names. */
void *sender_new_to(const struct terminal *t, struct call *call, const struct sender_kind *kind);
/* A sender of padi's own, which goes on from any writes that were made with that token. Its first
 * step runs on the loop's next turn. The caller sets args. */
void *sender_new_own(const struct terminal *t, const struct sender_kind *kind, int64_t token);
void sender_resume(struct sender *s);
/* Step again after that long, or sooner if the terminal changes. Returns 0. */
int sender_retry_in(struct sender *s, int64_t ms);
/* Step again when something changes. Waiting like this, for another's work, has no time limit. */
int sender_wait(struct sender *s);
/* Step again soon. After 30 s of that, fail with ERR_NOT_READY and the words "terminal ID WHY". */
int sender_retry_or_fail(struct sender *s, const char *why, struct error *err);
/* Frees the sender and *result. Returns 0. */
int sender_answer(struct sender *s, struct pack *result);

/* Whether no other sender must write first. If one must, this sender steps again when that may have
 * changed. */
bool sender_may_write(struct sender *s, const struct input_snapshot *snap);
/* Whether no other serialized sender comes before it. */
bool sender_is_next(const struct sender *s);
void sender_let_others_pass(struct sender *s);
/* Set has_finished. */
void sender_let_next_begin(struct sender *s);

/* Whether a sender is in the middle of its writes to the terminal. */
bool senders_are_typing(const char *id);
/* terminal_is_restarting has become false. With err, the senders that have waited for it fail. */
void senders_note_restart(const char *id, const struct error *err);

/* Whether the terminal has had a new process since the call's first try. */
bool sender_predates_wake(const struct sender *s, const struct terminal *t);

/* The token of a sender's nth write, counted from 0. The first has the call's own. */
int64_t sender_token(int64_t call_token, unsigned write);
/* Make the next write. conditions are those of pty_writeIf, and are moved; NULL is none. By the
 * next step `writes` has grown, unless a condition failed. Returns 0. */
int sender_write(struct sender *s, struct bytes data, struct pack *conditions);

/* brain_state.h: the state of one terminal's brain (docs/brain.md), which this folder's files
 * share.
 *
 *   brain_watch.c    follows a watched terminal, and polls screen_sample.c for a new, quiet screen
 *   advice.c         makes a reading of that screen. committee.c gets the models' answers from
 *                    kolu-committee, and decision.c combines them
 *   send_gate.c      types a reading's keys, once a user accepts it or if the brain is armed
 *   brain_db.c       stores the audit. A reading is recorded before it is shown, and a send before
 *                    it is made
 *
 * A reading belongs to a `generation`, and can be sent only while that is the brain's current one.
 * A new screen, a send, the end of the terminal's process, and each `brain watch` or `brain off`
 * start a new generation.
 *
 * A brain is never freed, so work in progress may point to it. Readings are freed, so such work
 * keeps a reading's number instead. */
#pragma once
#include "padi/base/job_queue.h"
#include "padi/base/long_poll.h"
#include "padi/brain/brain_db.h"
#include "padi/brain/decision.h"
#include "padi/terminal/terminal.h"

/* Jobs that load the config use this as their path_queue_run path, and so share one limit. */
#define BRAIN_CONFIG_PATH_KEY "the brain's setup"

struct brain_reading {
	TAILQ_ENTRY(brain_reading) entry;
	int64_t number, at, tokens, generation;
	struct screen_sample sample;
	struct decision decision;
	enum { READING_OFFERED, READING_SENDING, READING_SENT, READING_UNCONFIRMED } state;
	int64_t accept_token; /* of the call that accepted it, to recognise a retry */
	bool was_tried_armed; /* an armed brain tries each reading only once */
};

struct brain {
	TAILQ_ENTRY(brain) entry;
	char id[ID_SIZE];
	struct stored_brain stored;
	TAILQ_HEAD(brain_readings, brain_reading) readings; /* since padi started; newest last */
	int64_t generation;
	char *problem; /* why there is no reading; may be NULL */
	bool lacks_landlock;
	int64_t cursor;           /* rises at every change */
	struct long_poll waiters; /* the calls that wait for the cursor to rise */
	const char *last_audit_kind;
	int64_t last_audit_ms;

	struct { /* brain_watch.c */
		bool is_on, awaits_input;
		int32_t pid; /* the terminal's root process, or 0 until it has been seen */
		struct terminal_listener listener;
		struct screen_sampler sampler;
		struct timer timer;
	} watch;
	struct { /* advice.c */
		bool has_alerted;
		struct screen_sample sample; /* the screen to read */
		int64_t generation;          /* the one that began with that screen */
		int asks;                    /* the readings begun of that screen */
		struct job_slot slot;        /* held while a reading is being made */
		bool is_due;                 /* the timer fired while the slot was in use */
		struct timer timer;
	} advice;
	struct { /* send_gate.c */
		bool is_armed, is_sending;
		uint64_t human_inputs, script_inputs; /* the store's counts, as last audited */
		uint64_t armed_human_inputs;          /* its count when arming was requested */
		int64_t disarm_count, sent_ms;
		struct timer timer;
	} gate;
};

/* Find or create a terminal's brain. Creating one frees the readings of removed terminals. */
struct brain *brain_get(const char *id);
struct brain_reading *brain_find_reading(const struct brain *b, int64_t number);
/* Takes ownership of the reading. */
void brain_add_reading(struct brain *b, struct brain_reading *r);
void brain_reading_free(struct brain_reading *r);
/* NULL unless the terminal is active and kaval has passed its screen store. */
const struct store *brain_store(const struct brain *b);

/* Add an entry with this text to the audit, and store b->stored with it. done may be NULL. */
void brain_audit(struct brain *b, struct audit_entry entry, job_done *done, void *context,
                 const char *format, ...) PRINTF(5, 6);
#define brain_note(b, what, ...)                                                                   \
	brain_audit(b, (struct audit_entry){ .kind = (what) }, NULL, NULL, __VA_ARGS__)
void brain_set_problem(struct brain *b, const char *problem);
/* Update the terminal's Record, and wake the calls that wait for a change. */
void brain_changed(struct brain *b);
/* Reply with the Brain. If the call's `after` is the current cursor, wait for a change first. */
void brain_reply(struct brain *b, struct call *call);

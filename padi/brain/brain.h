/* brain/brain.h: one terminal's brain, in memory. A brain is never freed, so work may hold on to
 * it; a reading is, so work holds its number. */
#pragma once
#include "padi/base/waiters.h"
#include "padi/brain/brain_db.h"
#include "padi/brain/ruling.h"
#include "padi/brain/watcher.h"
#include "padi/terminal/terminal.h"

struct reading {
	TAILQ_ENTRY(reading) entry;
	int64_t number, at, tokens;
	int64_t episode;
	struct glance glance;
	struct ruling ruling;
	enum { READING_OFFERED, READING_SENDING, READING_SENT, READING_UNCONFIRMED } state;
	int64_t sender;       /* the token of the call that accepted it */
	bool was_tried_armed; /* the armed gate tries each once */
};

struct brain {
	TAILQ_ENTRY(brain) entry;
	char id[ID_SIZE];
	struct standing standing;
	TAILQ_HEAD(readings, reading) readings; /* since padi started; the newest last */
	/* It moves on with each new screen, goal and send. Only its own readings can be sent. */
	int64_t episode;
	char *problem; /* why there is no reading, or why the armed gate did not send it; may be
	                  NULL */
	bool lacks_landlock;
	int64_t cursor;
	struct waiters waiters; /* for another cursor */

	struct { /* follow.c */
		bool is_on;
		struct terminal_listener listener;
		struct watcher watcher;
		struct timer timer;
		bool awaits_input;
		int32_t pid;
		uint64_t human_inputs,
		        script_inputs; /* the store's counts, as far as the audit has them */
		const char *last_kind;
		int64_t last_ms;
	} follow;
	struct { /* advice.c */
		struct glance glance;
		int64_t episode; /* that it is of */
		bool is_busy, is_due, has_paged;
		int asks;
		struct timer timer;
	} advice;
	struct { /* gate.c */
		bool is_armed, is_sending;
		uint64_t human_inputs; /* the store's count when it was armed */
		int64_t disarmings, sent_ms;
		struct timer timer;
	} gate;
};

/* Made if there is none, and then the brains of removed terminals lose their readings. */
struct brain *brain_of(const char *id);
struct reading *brain_reading(const struct brain *b, int64_t number);
/* Takes the reading. */
void brain_offer(struct brain *b, struct reading *r);
void reading_free(struct reading *r);
/* The terminal's, while it runs and kaval has passed it; else NULL. */
const struct store *brain_store(const struct brain *b);

/* Add to the audit, with the brain's standing, and tell those who wait. */
void brain_record(struct brain *b, struct entry entry, job_done *done, void *context);
void brain_note(struct brain *b, const char *kind, const char *format, ...) PRINTF(3, 4);
void brain_set_problem(struct brain *b, const char *problem);
void brain_changed(struct brain *b);

/* Reply with its Brain; with `after`, once there is another. */
void brain_answer(struct brain *b, struct call *call);

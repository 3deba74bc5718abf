/* tracker.h: all that this folder keeps for one terminal, and its saving. turns.h has the overview.
 * Only this folder and the verbs use it. */
#pragma once
#include "padi/base/job.h"
#include "padi/terminal/terminal.h"
#include "padi/turns/state.h"

struct tracker {
	TAILQ_ENTRY(tracker) entry;
	char id[ID_SIZE];
	struct terminal *terminal; /* NULL until its record is known */
	struct turn_state state;
	char *problem; /* why the stored state could not be read. It is then never written */
	struct timer timer;
	int64_t due_ms; /* of that timer; 0 if it is not running */

	/* For saving. The counts number the changes to `state`. */
	int64_t changes, saved_changes;
	bool is_loaded; /* an earlier padi has made its folder */
	bool is_saving;
	int64_t retry_ms;     /* after a write has failed, the earliest time for the next */
	struct error failure; /* of the last save */
	int64_t log_bytes;    /* see turn_log_write */

	/* For follow.c. */
	struct {
		/* The agent's state shows a turn that has no record yet. began_ms is 0 if not. */
		struct {
			int64_t began_ms, began_at, earliest_at;
			bool follows_enter;
		} pending;
		bool has_shown_turn; /* the agent's state has shown the running turn */
		int64_t idle_ms;     /* since when it has been waiting in that turn; else 0 */
		int64_t idle_offset;
		enum turn_outcome idle_outcome; /* as it reported then */
		int64_t watched_at;             /* since when this padi has followed it */
		bool is_suspended;              /* as by Ctrl+Z, and its shell has the keyboard */
	} follow;
	/* For agent_exit.c. */
	struct {
		int64_t missed_ms; /* when the agent was found gone; else 0 */
		bool is_reading;   /* its transcript, for the last time */
		bool follows_keys; /* the verdict rests on someone having just typed */
		enum turn_outcome verdict;
		int status;
	} exit;
	/* For changes.c. */
	struct {
		struct tree_recorder *recorder;
		char *top;
		struct asked_snapshot *first, *last; /* those under way */
		int64_t input_ms;                    /* the latest key that one was asked for */
		bool awaits_checkout;                /* it is not yet known which to take them of */
	} snapshots;
	/* For prompt_queue.c. */
	struct {
		struct sender *sender;
		int64_t retry_ms;
		bool has_missed_agent; /* attention has been raised for the lack of one */
	} delivery;
	/* For outdated.c. */
	struct {
		struct process process;       /* the agent that the rest is about */
		struct outdated_check *check; /* NULL unless one is under way */
		int64_t read_ms; /* when the last began; 0 if a file has changed since */
		bool is_due, is_marked;
	} outdated;
	/* For attention.c. */
	int64_t retry_since; /* since when the agent has been retrying; else 0 */
	int settings_reads;  /* those that a finish is waiting for */
	/* For notify.c: the attention that has yet to be announced. */
	struct {
		int64_t since, due_ms;
	} notify;
};

extern TAILQ_HEAD(tracker_list, tracker) trackers;

struct tracker_events {
	void (*update)(struct tracker *k);  /* a time that it asked for has come */
	void (*release)(struct tracker *k); /* it is about to be freed */
	void (*describe)(const struct tracker *k, struct pack *out); /* adds to the Record */
};
/* Read the stored states. This blocks. */
void trackers_load(const struct tracker_events *wanted);
/* NULL if the terminal has never had an agent, or if t is NULL. */
struct tracker *tracker_of(const struct terminal *t);
/* Makes one if need be. */
struct tracker *tracker_ensure(const struct terminal *t);
struct tracker *tracker_find(const char *id);

/* Ask for an update after that long, or sooner. */
void tracker_update_in(struct tracker *k, int64_t ms);
/* `state` has changed. It is saved, and the terminal's listeners are told, in a moment. */
void tracker_mark_changed(struct tracker *k);
/* Start a save if one is due. */
void tracker_save(struct tracker *k);
/* A write has ended. After a failure, none is to be tried before retry_ms. */
void tracker_note_write(struct tracker *k, const struct error *err);

/* reported_state.h: what the watches last reported of each terminal. It is stored with the events,
 * so a new padi reports only what has changed since. It lasts until the terminal's removal has been
 * reported. */
#pragma once
#include "padi/turns/attention.h"
#include "padi/watch/watch_db.h"
#include "proto/lib/rate.h"

/* These values are stored. After a turn an agent lingers until it has been silent for 5 s, and is
 * then finished. One that has had no turn is neither. */
enum urgency { URGENCY_NONE, URGENCY_AWAITING, URGENCY_FINISHED, URGENCY_WORKING, URGENCY_LINGER };

/* What an update has found, as bits. */
enum delta {
	DELTA_ASKING = 1,
	DELTA_FINISHED = 2,
	DELTA_ENDED = 4,
	DELTA_NEW_PERIOD = 8,  /* not set for a period that began while no padi ran */
	DELTA_PARKED = 16,     /* with DELTA_ENDED: the terminal's processes were cut off */
	DELTA_AGENT_LEFT = 32, /* in the middle of a turn, while the terminal lives on */
	DELTA_TROUBLE = 64,    /* period.trouble has begun */
};

struct reported_state {
	TAILQ_ENTRY(reported_state) entry;
	char id[ID_SIZE];
	char *name, *parent_id, *intent; /* copies, for events after the record has gone */
	bool has_ended;
	bool is_in_turn; /* the agent's last known phase was working or awaiting */

	/* The time for which one agent has stayed in one phase. A new question or turn starts a new
	 * period, even if the phase is the same. */
	struct agent_period {
		int64_t number, since;
		enum phase phase;
		bool is_finished, follows_turn;
		/* What needs a person although no phase says so: a rate limit that is being waited
		 * out, or whatever has left the terminal without its agent. */
		enum attention_reason trouble;
		int64_t pid, turn_offset, inputs, question_hash; /* to detect a new period */
	} period;

	/* What the change feed has reported. */
	struct feed_state {
		bool is_listed, is_live;
		int64_t record_hash, title_hash;
		enum urgency urgency;
	} feed;

	/* The rest is not stored. */
	bool is_dirty;
	bool is_agent_unknown; /* the sensors cannot see the agent now, so the period may be over */
	/* `period` or `feed` came from watch.db, and has yet to be compared with the terminal. */
	bool period_is_loaded, feed_is_loaded;
	int64_t sensor_deadline_ms; /* when a loaded `feed` stops waiting for the sensors */
	int64_t last_output_ms;     /* as of the last update */
	struct token_bucket record_rate, title_rate;
	struct timer timer;
};

extern TAILQ_HEAD(reported_state_list, reported_state) reported_states;

struct reported_state *reported_state_find(const char *id);
struct reported_state *reported_state_new(const char *id);
void reported_state_drop(struct reported_state *s);
/* Call it after changing a stored field. */
void reported_state_mark_dirty(struct reported_state *s);
/* All of them, with the oldest period first, and then NULL. The caller frees the array. */
const struct reported_state **reported_states_by_age(void);

/* Whether the sensors have yet to find out which agent the terminal has. */
bool reported_state_awaits_sensors(const struct terminal *t);
/* Update all but `feed`, and return the enum delta bits. t is NULL if the terminal has been
 * removed. Lowers *due_ms to the time at which another update is needed even if nothing changes. */
unsigned reported_state_update(struct reported_state *s, const struct terminal *t, int64_t *due_ms);
enum urgency reported_state_urgency(const struct reported_state *s);
/* Add name, parentId and intent to an event. */
void reported_state_describe(const struct reported_state *s, struct pack *event);
/* Add what the terminal needs a person for, its dialog, and the outcome of its last turn. */
void reported_state_describe_agent(const struct reported_state *s, struct pack *event);
/* A hash in the range that watch_db_int accepts. It is 0 only for empty text. */
int64_t reported_state_hash(struct bytes text);

/* Add what has changed since the last call, or everything if the batch is_whole. */
void reported_states_save(struct watch_db_batch *b);
/* A callback for watch_db_load. */
void reported_state_load(const char *id, value *body);

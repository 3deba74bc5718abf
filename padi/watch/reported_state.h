/* reported_state.h: what was last seen and reported of each terminal. While any queue exists it is
 * stored with the events, so a new padi finds just what has changed since. */
#pragma once
#include "padi/terminal/terminal.h"
#include "padi/watch/watch_db.h"
#include "proto/lib/rate.h"

/* For how long a waiting agent must be silent to have finished. */
enum { FINISHED_SILENCE_MS = 5000 };

/* The values are stored. */
enum urgency { URGENCY_NONE, URGENCY_AWAITING, URGENCY_FINISHED, URGENCY_WORKING, URGENCY_LINGER };

/* What a look has found, as bits. */
enum news {
	NEWS_ASKING = 1,
	NEWS_FINISHED = 2,
	NEWS_ENDED = 4,
	NEWS_MOVED = 8,       /* an episode has begun, and not while no padi ran */
	NEWS_PARKED = 16,     /* with NEWS_ENDED: its processes were cut off */
	NEWS_AGENT_LEFT = 32, /* in the middle of a turn, while the terminal lives on */
};

struct reported_state {
	TAILQ_ENTRY(reported_state) entry;
	char id[ID_SIZE];
	char *name, *parent_id, *intent; /* for events that outlast the record */
	bool has_ended;
	bool is_in_turn; /* its agent was working or awaiting when its state could last be told */

	/* The agent's present stay in one phase. */
	struct episode {
		int64_t number, since;
		enum phase phase;
		bool is_finished;
		/* To tell a later turn that ends in the same phase. */
		int64_t pid, turn_offset, inputs, question_hash;
	} episode;

	/* What the change feed has said. */
	struct shown {
		bool is_listed, is_live;
		int64_t record_hash, title_hash;
		enum urgency urgency;
	} shown;

	/* The rest is not stored. */
	bool is_dirty;
	bool is_blind;       /* its agent cannot be seen just now, so the episode may be over */
	bool episode_is_old; /* it was loaded, and has not been compared yet */
	bool shown_is_old;   /* likewise */
	int64_t compare_ms;  /* when an old `shown` is compared, however the sensors stand */
	int64_t heard_ms;    /* its last output, as of the last look */
	struct token_bucket record_pace, title_pace;
	struct timer timer;
};

extern TAILQ_HEAD(reported_state_list, reported_state) reported_states;

struct reported_state *reported_state_find(const char *id);
struct reported_state *reported_state_new(const char *id);
void reported_state_drop(struct reported_state *s);
/* Call it after changing a stored field. */
void reported_state_touch(struct reported_state *s);

/* Whether the sensors have yet to say what agent it has. */
bool reported_state_is_early(const struct terminal *t);
/* Bring all but `shown` up to date, and return the news. t is NULL if it has been removed. Lowers
 * *due_ms to when time alone will bring more. */
unsigned reported_state_update(struct reported_state *s, const struct terminal *t, int64_t *due_ms);
enum urgency reported_state_urgency(const struct reported_state *s);
/* Add name, parentId and intent to an event. */
void reported_state_describe(const struct reported_state *s, struct pack *event);
/* As the journal can hold it: positive, and 0 only for no text. */
int64_t reported_state_hash(struct bytes text);

/* Add what has changed since the last call; to a whole batch, everything. */
void reported_states_save(struct batch *b);
/* As in struct watch_db_reader. */
void reported_state_load(const char *id, value *body);

/* watch/sighting.h: what was last seen and reported of each terminal. While any queue exists it is
 * stored with the events, so a new padi finds just what has changed since. */
#pragma once
#include "padi/fleet.h"
#include "padi/watch/journal.h"
#include "padi/watch/pace.h"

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

struct sighting {
	TAILQ_ENTRY(sighting) entry;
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
	struct pace record_pace, title_pace;
	struct watch timer;
};

extern TAILQ_HEAD(sighting_list, sighting) sightings;

struct sighting *sighting_find(const char *id);
struct sighting *sighting_new(const char *id);
void sighting_drop(struct sighting *s);
/* Call it after changing a stored field. */
void sighting_touch(struct sighting *s);

/* Whether the sensors have yet to say what agent it has. */
bool sighting_is_early(const struct member *m);
/* Bring all but `shown` up to date, and return the news. m is NULL if it has been removed. Lowers
 * *due_ms to when time alone will bring more. */
unsigned sighting_update(struct sighting *s, const struct member *m, int64_t *due_ms);
enum urgency sighting_urgency(const struct sighting *s);
/* Add name, parentId and intent to an event. */
void sighting_describe(const struct sighting *s, struct pack *event);
/* As the journal can hold it: positive, and 0 only for no text. */
int64_t sighting_hash(struct bytes text);

/* Add what has changed since the last call; to a whole batch, everything. */
void sightings_save(struct batch *b);
/* As in struct journal_reader. */
void sighting_load(const char *id, value *body);

/* agent_instance.h: one running agent: its evidence, and the steady state made of that. */
#pragma once
#include "padi/sensors/agents/reader.h"
#include "padi/sensors/agents/screen_evidence.h"
#include "proto/lib/list.h"

struct subject {
	TAILQ_ENTRY(subject) entry;
	const struct adapter *adapter; /* NULL for a program that only reports */
	struct reader *reader;         /* likewise */
	pid_t group;
	int64_t started_at;

	bool from_birth; /* it began while this padi was watching */

	struct screen_evidence witness;
	int64_t last_output_at;
	struct turn_clue turn;
	char titled[NAME_SIZE]; /* its conversation's id, once the title has shown the name */
	struct buf screen;      /* while its conversation is in doubt */
	uint64_t screen_offset;
	int64_t screen_ms;
	int64_t screen_changed_at;
	/* The latest thing that can have changed its conversation without a turn. */
	struct {
		int64_t acted_ms, seen_ms; /* 0 if there is none */
		bool is_start;
		bool at_box; /* the screen that is kept shows it waiting at its input box */
	} action;
	int64_t entered_ms; /* the latest Enter that has been seen */
	int64_t refreshed_ms;

	struct verdict verdict; /* the latest, which agent follows once it has held */
	int64_t differs_since_ms, found_ms;
	int64_t kept_back_ms; /* when its box was last seen in place of an announced dialog */
	bool looked, published;
	struct agent agent;

	struct timer timer;
	int64_t wake_ms;
	loop_fn *stirred;
	void *context;
};

/* Takes *who. stirred asks for a look. */
struct subject *subject_new(struct identity *who, pid_t group, const struct floor *floor,
                            bool from_birth, loop_fn *stirred, void *context);
/* Harmless on NULL. */
void subject_free(struct subject *s);
void subject_look(struct subject *s, const struct store *store);
/* As agent_watch_refresh and agent_watch_is_refreshing. */
void subject_refresh(struct subject *s);
bool subject_is_refreshing(const struct subject *s);
/* As agent_watch_wants_screen. */
bool subject_wants_screen(const struct subject *s);
const struct transcript_facts *subject_facts(const struct subject *s);

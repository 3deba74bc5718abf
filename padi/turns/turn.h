/* turn.h: the record of one turn of an agent: what it was asked, said and changed. */
#pragma once
#include "padi/base/turn_outcome.h"
#include "proto/wire/pack.h"
#include "proto/wire/value.h"

/* Zero-initialised is a turn that was not in a checkout. */
struct turn_changes {
	char *top;     /* the checkout; NULL unless the counts are known */
	char *problem; /* why they are not, if the turn was in a checkout */
	int64_t files, added, removed;
	bool is_late;   /* a snapshot came late, so it may have changes from outside the turn */
	bool is_shared; /* another terminal's agent worked in the checkout meanwhile */
	struct strv skipped; /* changed paths that the patch leaves out */
};

/* A plain value. Any of its strings may be NULL, and its numbers are 0 if unknown. */
struct turn {
	int64_t number; /* from 1, for the terminal's life */
	int64_t ticket; /* if its prompt was queued */
	char *kind, *session_id;
	bool by_person;
	enum turn_outcome outcome;
	int64_t started_at, ended_at, tokens;
	int64_t start_offset, end_offset; /* in the terminal's output */

	char *prompt, *reply, *error;
	int64_t last_message_at; /* where the agent's last message starts in reply */
	bool is_cut;             /* the start of the reply is missing */
	bool is_limited;         /* it has failed for a rate limit */
	bool is_output;          /* the agent has no transcript, so the reply is its output */
	bool is_redacted;        /* it was stored without its texts and its patch */
	struct turn_changes changes;
};

/* Zero-initialised is empty. */
struct turn_list {
	struct turn *items;
	size_t count;
};

void turn_free(struct turn *turn);
struct turn turn_dup(const struct turn *turn);
void turn_list_free(struct turn_list *list);
/* Append *turn, which is left empty. */
void turn_list_take(struct turn_list *list, struct turn *turn);

/* Whether its prompt is addressed to the agent itself, as `/compact` and `!ls` are. */
bool turn_is_command(const struct turn *turn);
/* Never NULL. */
const char *turn_last_message(const struct turn *turn);
/* Drop its prompt, reply and error. */
void turn_redact(struct turn *turn);

/* Add its fields to the open map: as the wire has them, or as they are stored. */
void turn_describe(const struct turn *turn, struct pack *out);
void turn_changes_describe(const struct turn_changes *changes, struct pack *out);
void turn_encode(const struct turn *turn, struct pack *out);
/* map need not be trusted. */
struct turn turn_decode(value *map);

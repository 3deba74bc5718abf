/* overview.h: what people are shown of a terminal, in `ls` and in the fleet view, and in which
 * order. */
#pragma once
#include "proto/lib/id.h"
#include "proto/wire/value.h"

/* Those up to SHOWN_FINISHED need a person, the most urgent first. */
enum shown_state {
	SHOWN_QUESTION,
	SHOWN_CRASHED,
	SHOWN_FAILED,
	SHOWN_LIMITED,
	SHOWN_CUT_OFF,
	SHOWN_FINISHED,
	SHOWN_WORKING,
	SHOWN_IDLE,
	SHOWN_UNKNOWN,
	SHOWN_RUNNING,
	SHOWN_SHELL,
	SHOWN_SLEEPING,
	SHOWN_PARKED,
	SHOWN_EXITED,
};

/* No string is NULL, and none has a control character but the directory. */
struct overview {
	char id[ID_SIZE], parent_id[ID_SIZE];
	enum shown_state state;
	int64_t since, created_at; /* by its host's clock */
	unsigned cols, rows;
	bool is_active, is_parked, has_exited, has_agent, is_in_turn, has_name;
	char *label;          /* its name, or else words that stand for one */
	char *doing, *detail; /* the second is the attention's */
	char *directory, *repository, *repository_path, *branch, *changes, *pull_request, *ports;
	char *dialog_id;     /* empty if there is no dialog */
	struct strv choices; /* each is a number, a space and a label */
};

struct overview *overview_new(value *record);
void overview_free(struct overview *o);

const char *shown_state_name(enum shown_state state);
static inline bool overview_needs_person(const struct overview *o)
{
	return o->state <= SHOWN_FINISHED;
}

struct overview_row {
	const struct overview *terminal;
	unsigned depth;    /* under its parent */
	bool is_last;      /* of its parent's children */
	bool starts_group; /* it is the first of its repository */
	/* overview_arrange leaves these two to the caller. */
	const char *host; /* NULL to show none */
	int64_t now;      /* by its host's clock */
};

/* Fill count rows: by repository, then the oldest first, with children under their parents.
 * terminals is sorted by id. */
void overview_arrange(struct overview *const *terminals, size_t count, struct overview_row *rows);
/* Where that id is in terminals, or else where it belongs. */
size_t overview_position(struct overview *const *terminals, size_t count, const char *id);

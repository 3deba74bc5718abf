/* transcript.h: a conversation, as its agent's files have it. Each adapter turns its own
 * rows into the events below. */
#pragma once
#include "padi/sensors/agents/jsonl.h"
#include "padi/sensors/agents/state_report.h"

struct workflow {
	char run[NAME_SIZE], name[NAME_SIZE],
	        status[NAME_SIZE]; /* status is empty if there is none */
	int64_t agents, launched_at;
};

/* A plain value. Whatever is not known is empty or 0. */
struct transcript_facts {
	char id[NAME_SIZE], model[NAME_SIZE], name[LINE_SIZE];
	bool prompted, in_turn, in_tool;
	bool is_new; /* the agent was seen to begin a new one, or to rewind all of this one */
	bool in_background;          /* the turn is over, and has left work running */
	char request[QUESTION_SIZE]; /* what a dialog about that tool would ask */
	int64_t prompt_at, changed_at;
	int64_t tokens, tasks, tasks_done;
	struct workflow workflow;
	/* If the files state it outright. */
	struct sign sign;
	int64_t sign_at;
	bool loading;   /* it is not yet back in the conversation that it was to resume */
	bool in_dialog; /* one that its other signals leave out */
};

enum { TRANSCRIPT_TURNS = 4 };

struct transcript {
	struct transcript_facts facts;
	char *path;
	char *directory;   /* that it works in, for an agent whose process does not go there */
	int64_t opened_at; /* when a process last created, forked or resumed it */
	struct jsonl position, side_position; /* in that, and in one more file */
	char *prompt;
	char parent[NAME_SIZE]; /* the conversation that it is a fork of */
	unsigned reopenings;
	bool is_reopening;            /* the row with the time of that is still to come */
	char first_prompt[NAME_SIZE]; /* its row's id */
	int64_t updated_at;
	/* Newest first. */
	struct turn {
		int64_t prompt_at;
		char *reply;
	} turns[TRANSCRIPT_TURNS];
};

/* Leaves it empty and reusable. */
void transcript_free(struct transcript *t);
/* Turn to another conversation, unless id is the present one's. False for an id that could not
 * safely be a file's name or a command's argument. */
bool transcript_choose(struct transcript *t, const char *id);
/* The same, and path is where it is filed. */
bool transcript_choose_file(struct transcript *t, const char *id, const char *path);
/* Pass each new row of t->path to read_row. */
typedef void transcript_row(struct transcript *t, const json_t *row);
int transcript_follow(struct transcript *t, transcript_row *read_row);

void transcript_prompt(struct transcript *t, int64_t at, const char *text);
void transcript_say(struct transcript *t, int64_t at, const char *text);
/* input holds the tool's arguments, and may be NULL. */
void transcript_call(struct transcript *t, int64_t at, const char *tool, const json_t *input);
void transcript_result(struct transcript *t, int64_t at);
void transcript_end(struct transcript *t, int64_t at);

/* Append the "text" of each part in a list, or content itself if it is a string. */
void transcript_gather(const json_t *content, struct buf *out);

/* The first turn whose prompt came at or after that time, or NULL. */
const struct turn *transcript_turn_since(const struct transcript *t, int64_t at);

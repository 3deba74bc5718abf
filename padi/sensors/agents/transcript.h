/* transcript.h: what is known of one conversation from an agent's files.
 *
 * transcript_rules.h turns an agent's rows into the events below. A prompt opens a turn; a tool
 * call opens a tool, and any other event closes it; transcript_end or the next prompt closes the
 * turn. Times are in epoch ms. */
#pragma once
#include "padi/sensors/agents/jsonl.h"
#include "padi/sensors/agents/state_report.h"
#include "padi/sensors/agents/transcript_turn.h"

struct workflow {
	char run[NAME_SIZE], name[NAME_SIZE];
	char status[NAME_SIZE]; /* empty if there is no workflow */
	int64_t agents, launched_at;
};

/* A plain value. Whatever is not known is empty or 0. */
struct transcript_facts {
	char id[NAME_SIZE], model[NAME_SIZE], name[LINE_SIZE];
	bool prompted, in_turn, in_tool;
	bool is_new;         /* the agent began a new conversation, or rewound all of this one */
	bool is_unresumable; /* the agent itself cannot load it again */
	bool in_background;  /* the turn is over, but has left work running */
	bool loading;        /* the agent has not yet loaded the conversation that it resumes */
	bool in_dialog;      /* a dialog is open that its OSC 7501 reports do not mention */
	char request[QUESTION_SIZE]; /* what a dialog about the open tool call would ask */
	int64_t prompt_at, changed_at;
	int64_t tokens, tasks, tasks_done;
	int64_t tool_calls; /* in the latest turn */
	struct workflow workflow;
	struct state_report report; /* if the files give the state directly */
	int64_t report_at;
	const char *last_rule; /* the name of the rule that the latest known row matched */
	const char *slow_rule; /* of one that took too long; no later row has been read */
};

struct transcript {
	struct transcript_facts facts;
	char *path;
	struct jsonl position;      /* in that file */
	struct jsonl side_position; /* in a second file, which its reader chooses */
	char *directory;            /* where the agent works, if the files record that */
	int64_t opened_at;          /* when a process last created, forked or resumed it */
	char parent[NAME_SIZE];     /* the id of the conversation that it was forked from */
	struct transcript_turns turns;
	bool ends_in_message; /* the latest event is a message of the model's */
	struct {
		char id[NAME_SIZE];
		int64_t tokens;
	} last_request;     /* see transcript_usage */
	bool awaits_prompt; /* the latest turn's prompt is in a later row */
	bool is_candidate;  /* it is read only to see whether it is a terminal's conversation */

	/* For Gemini CLI only. */
	unsigned reopenings;
	bool is_reopening;            /* the row with the time of a resume is still to come */
	char first_prompt[NAME_SIZE]; /* the id of that row */
	int64_t updated_at;
};

/* These leave *t and *from empty and reusable. */
void transcript_free(struct transcript *t);
void transcript_move(struct transcript *to, struct transcript *from);
/* Start afresh with another conversation, unless id is the current one. Returns false for an id
 * that is not safe as a file's name or a command's argument. */
bool transcript_select(struct transcript *t, const char *id);
bool transcript_select_file(struct transcript *t, const char *id, const char *path);
/* Forget all that was read, as the file has been cut or replaced. */
void transcript_restart(struct transcript *t);

/* text is NULL if the agent has begun the turn by itself, or if it is still to come. */
void transcript_prompt(struct transcript *t, int64_t at, const char *text);
void transcript_reply(struct transcript *t, int64_t at, const char *text);
/* input holds the tool's arguments, and may be NULL. */
void transcript_tool_call(struct transcript *t, int64_t at, const char *tool, const json_t *input);
/* The open tool call asks this. */
void transcript_question(struct transcript *t, const char *question);
void transcript_tool_result(struct transcript *t, int64_t at);
/* Count a request's tokens. If its id is that of the last, they replace that one's. */
void transcript_usage(struct transcript *t, const char *id, int64_t tokens);
/* Both do nothing unless a turn is open. status is the HTTP status, or 0. */
void transcript_end(struct transcript *t, int64_t at, enum turn_outcome outcome);
void transcript_fail(struct transcript *t, int64_t at, const char *error, int64_t status);

/* sensors/agents/reading.h: what an adapter works with while it reads its agent's files. It lasts
 * as long as the agent, and belongs to one thread at a time. */
#pragma once
#include "padi/sensors/agents/identify.h"
#include "padi/sensors/agents/transcript.h"

/* The latest turn that was seen to begin in a terminal. */
struct turn_clue {
	int64_t began_at;        /* 0 if none was */
	int64_t began_ms;        /* the same moment, on the monotonic clock */
	int64_t earliest_at;     /* that its prompt can have been filed */
	int64_t prior_prompt_at; /* the latest prompt of its conversation before that */
};

/* The latest thing in a terminal that can have changed its conversation without a turn: an Enter, a
 * change of title, or the agent's start. All zero if there is none, or the agent is in a menu. */
struct switch_clue {
	int64_t acted_at;
	int64_t since_at, until_at; /* between which that would have opened the conversation */
	bool is_start;
};

/* What the terminal knows that could tell its conversation from others. */
struct clues {
	char title[LINE_SIZE];
	bool was_titled;   /* the title has shown its conversation's name */
	struct buf screen; /* its latest text; empty unless the conversation is in doubt */
	struct turn_clue turn;
	struct switch_clue switched;
	bool contested;    /* another terminal that lacks a conversation began one then, too */
	bool no_turn_yet;  /* it has been watched from its start, and has had none */
	struct strv taken; /* the conversations of other terminals */
};

enum { READING_WATCHES = 4 };

struct watch_set {
	int descriptors[READING_WATCHES];
	size_t count;
	bool incomplete;
};

struct reading {
	struct identity who;
	struct clues clues;
	struct transcript talk;
	char *directory; /* that the agent works in; NULL until one is found that padi can enter */
	const char *basis;      /* why that is taken for its conversation */
	int64_t left_prompt_at; /* the last prompt of one that the agent was seen to leave */
	bool loaded;            /* the agent has been seen to take it up */
	int inotify_fd;
	struct watch_set watches;
};

/* Be read again when the file changes or, if there is none, appears. Call it before reading. */
void reading_watch(struct reading *r, const char *path);
/* The folder that a variable of the agent's names, else the one under its home. To be freed. */
char *reading_folder(const struct reading *r, const char *variable, const char *under_home);

/* The basis for the conversation that who.call names. */
const char *reading_named_basis(const struct reading *r);

/* Pass on the paths that match a pattern under a folder, the last by name first. */
typedef void reading_found(void *context, const char *path);
void reading_list(const char *folder, const char *pattern, reading_found *each, void *context);
/* Turn to the file of the conversation that who.call names: of those that match and that choose
 * accepts, the first by name. */
typedef bool reading_choose(struct transcript *t, const char *path);
void reading_take_named(struct reading *r, const char *folder, const char *pattern,
                        reading_choose *choose);
/* Bring r->directory up to date. path is as the agent sees it, and may be NULL. It is ignored
 * unless it names the same directory for padi, which in a sandbox it may not. */
void reading_enter(struct reading *r, const char *path);
/* When it was last written; 0 if it does not exist. */
int64_t reading_written_at(const char *path);
/* Whether it has been written since the agent started. */
bool reading_is_recent(const struct reading *r, const char *path);

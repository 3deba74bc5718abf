/* agent_files.h: the context in which one agent's files are read, and helpers for that. It
 * lasts as long as the agent, and belongs to one thread at a time. Every call blocks. */
#pragma once
#include "padi/sensors/agents/agent_path.h"
#include "padi/sensors/agents/agent_process.h"
#include "padi/sensors/agents/reported_conversation.h"
#include "padi/sensors/agents/transcript.h"

/* The latest turn that was seen to begin in the terminal. */
struct turn_start {
	int64_t began_at;        /* 0 if none was */
	int64_t began_ms;        /* the same moment, on the monotonic clock */
	int64_t earliest_at;     /* the earliest time that its prompt can have in the files */
	int64_t prior_prompt_at; /* the time of the conversation's previous prompt */
};

/* The latest action that may have switched conversations without a turn: an Enter, a new title, or
 * the agent's start. All zero if there is none, or if the agent is not at its input box. */
struct switch_window {
	int64_t acted_at;
	int64_t since_at, until_at; /* a conversation that it opened was opened between these */
	bool is_start;
};

/* What the terminal knows that can tell its conversation from others. */
struct pairing_input {
	char title[LINE_SIZE];
	bool was_titled;   /* the title has shown the current conversation's name */
	struct buf screen; /* the screen's text; empty unless there is something to decide */
	bool shows_new;    /* a rule says that the screen is that of an empty conversation */
	struct reported_conversation reported;
	struct turn_start turn;
	struct switch_window window;
	bool contested;    /* another agent here began an unmatched turn at the same time */
	bool no_turn_yet;  /* the agent has been watched from its start, and has had no turn */
	struct strv taken; /* the ids of other terminals' conversations */
};

enum { WATCH_SET_MAX = 6 };

struct watch_set {
	int descriptors[WATCH_SET_MAX]; /* inotify's */
	size_t count;
	bool incomplete; /* a change may go unnoticed, so the files must be polled */
};

struct agent_files {
	struct agent_process proc;
	struct pairing_input input;
	struct transcript transcript;
	const char *reason;         /* why that is taken to be this terminal's conversation */
	char *directory;            /* where the agent works; NULL until padi can reach it */
	char *flag_directory;       /* the one that its command line names, or NULL */
	int64_t left_prompt_at;     /* the last prompt of a conversation that the agent has left */
	bool loaded;                /* the agent has been seen to load the conversation */
	char named_id[NAME_SIZE];   /* what its pid file last named */
	int64_t named_at;           /* when it last named a conversation */
	uint64_t reported_revision; /* of the last OSC 7577 report that was followed */
	char *searched; /* the pattern of the files that were last looked for; may be NULL */
	int inotify_fd;
	struct watch_set watches;
};

/* Ask for another read when the file changes or is created. Call this before reading the file. */
void agent_files_watch(struct agent_files *af, const char *path);
/* The definition's `home`, as padi can reach it. The caller frees. */
char *agent_files_home(const struct agent_files *af);
/* One of the definition's paths, likewise. alternatives may be NULL. */
struct agent_path agent_files_path(const struct agent_files *af, const char *alternatives);
/* The reason to give for the conversation that proc.cli names. */
const char *agent_files_named_reason(const struct agent_files *af);
void agent_files_sort_newest_first(struct strv *paths);
/* Set af->directory to a path as the agent sees it. Does nothing if the path is NULL, or is not the
 * same directory for padi, as may happen in a sandbox. */
void agent_files_chdir(struct agent_files *af, const char *path);
/* In epoch milliseconds; 0 if the file does not exist. */
int64_t agent_files_mtime(const char *path);
/* Whether the file has been written since the agent started. */
bool agent_files_is_recent(const struct agent_files *af, const char *path);

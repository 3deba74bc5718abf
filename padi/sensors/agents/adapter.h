/* adapter.h: what kolu knows of each agent: its flags, its files and its screen. */
#pragma once
#include "padi/sensors/agents/viewport.h"
#include "proto/verbs/agents.h"

struct agent_files;
struct transcript;

/* Each string is a list of words, separated by spaces, and may be NULL. */
struct cli_syntax {
	const char *switches;  /* flags without a value */
	const char *valued;    /* flags with one value */
	const char *optional;  /* flags with a value unless the next word is a flag */
	const char *listed;    /* flags that take every word up to the next flag */
	const char *dropped;   /* flags that a resume leaves out, such as those with a prompt */
	const char *selectors; /* flags and subcommands that take a conversation's id */
	const char *one_shots; /* flags and subcommands that run one turn and exit */
	const char *utilities; /* flags and subcommands that start no agent, such as `login` */
	const char *resume;    /* the one word that a resume puts before the id */
	const char *directory; /* flags whose value is the directory to work in */
	const char *paths;     /* flags whose values are other paths */
	bool has_comma_lists;  /* one such value may be several paths, joined by commas */
};

struct adapter {
	const char *kind;
	const char *program;  /* the name of its command */
	const char *package;  /* its name in npm */
	const char *settings; /* the environment variables that say where its files are */
	struct cli_syntax syntax;

	/* Bring af->transcript up to date. Runs on a thread. */
	void (*read_files)(struct agent_files *af);
	/* Read the conversation whose id and path *t has, after the agent that started at that time
	 * has gone. Runs on a thread. */
	void (*read_conversation)(struct transcript *t, int64_t started_at);
	enum agent_box (*read_box)(const struct viewport *v);
	/* These may be NULL. *out starts zeroed. Controls are dialogs and key hints. */
	void (*read_title)(const char *title, struct state_report *out);
	void (*read_controls)(const struct viewport *v, struct state_report *out);
	int interrupt_presses; /* how often Escape must be pressed to end a turn; 0 for once */
	const char *text_key;  /* opens a dialog's choice for text, if choosing it does not */
	bool needs_pairing;    /* its files name no process; see transcript_pairing.h */
	bool needs_polling;    /* no report or title marks a change of its state */
	bool starts_alone; /* as it starts, it may delete a conversation that another is resuming */
	bool has_daemon;   /* its turns run in a daemon, and so outlast a hang-up */
};

#define ADAPTER_DECLARE(program, ...) extern const struct adapter adapter_##program;
AGENTS(ADAPTER_DECLARE)
extern const struct adapter *const adapters[]; /* all of them, and then NULL */

/* NULL if there is none. */
const struct adapter *adapter_of_kind(const char *kind);

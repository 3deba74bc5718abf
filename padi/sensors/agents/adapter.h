/* sensors/agents/adapter.h: all that is particular to one agent. Each has a file of its own. */
#pragma once
#include "padi/sensors/agents/view.h"
#include "proto/verbs/agents.h"

struct reading;

/* Of its command line. Each is a list of words that spaces separate. */
struct syntax {
	const char *switches;  /* flags without a value */
	const char *valued;    /* with one */
	const char *optional;  /* with one, if the next word is no flag */
	const char *listed;    /* with all the words up to the next flag */
	const char *dropped;   /* those of the above that hold a prompt or choose a conversation */
	const char *naming;    /* those whose value, or subcommands whose operand, is its id */
	const char *one_shots; /* flags and subcommands that do one turn and exit */
	const char *chores;    /* those that are no agent at all */
	const char *resume;    /* goes before an id */
	const char *directory; /* flags whose value is the directory to work in */
	const char *paths;     /* flags whose values are other paths */
	bool has_comma_lists;  /* one such value may hold several */
};

struct adapter {
	const char *kind;
	const char *program;  /* its command's name */
	const char *package;  /* in npm */
	const char *settings; /* the variables that say where its files are */
	struct syntax syntax;

	/* Bring r->talk up to date. Runs off the loop. */
	void (*read)(struct reading *r);
	enum agent_box (*box)(const struct view *v);
	/* These may be NULL. *out starts zeroed. */
	void (*read_title)(const char *title, struct sign *out);
	void (*read_controls)(const struct view *v, struct sign *out);
	/* Its files name no process (pairing.h). */
	bool paired;
	/* Nothing in its output marks a change of state. */
	bool unannounced;
	/* Its turns run in a daemon, so they outlast a hang-up. Escape interrupts one. */
	bool has_daemon;
};

#define ADAPTER_DECLARE(program, ...) extern const struct adapter adapter_##program;
AGENTS(ADAPTER_DECLARE)

/* NULL if there is none. */
const struct adapter *adapter_of_kind(const char *kind);

struct invocation {
	const struct adapter *adapter; /* NULL if argv starts no agent */
	size_t program_at;             /* past an interpreter and its flags */
	bool one_shot;
	bool resumes;                 /* by one of the naming flags, with or without a value */
	char conversation[NAME_SIZE]; /* that it names */
	bool has_unknown_word;        /* a flag that we do not know, or a prompt that is one word */
	/* A flag that we do not know, and so cannot tell from the word after it, although leaving
	 * it out might lift a restriction. Empty if there is none. */
	char unsafe_flag[NAME_SIZE];
	bool recalled; /* that came from an earlier padi instead */
};

/* If kept is not NULL, it gains the flags that a relaunch should have. With an unsafe_flag that is
 * all of them, for a person to check. */
struct invocation adapter_recognise(const struct strv *argv, struct strv *kept);
/* The index of the word that names what is really run: past an interpreter and its flags, else 0.
 */
size_t adapter_find_program(const struct strv *argv);
bool adapter_is_interpreter(const char *word);
/* Whether that flag, or flag's value, lets an agent act without asking. */
bool adapter_is_permission(const char *word);

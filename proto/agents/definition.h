/* definition.h: what kolu knows of one agent, as read from its definition file: its command line,
 * its screen and its files. docs/agent-definitions.md describes the format, and builtin/ has the
 * files that kolu comes with. A definition is never changed once it has been parsed. */
#pragma once
#include "proto/agents/row_rule.h"
#include "proto/lib/strv.h"

enum { DEFINITION_VERSION = 1, DEFINITION_RULES_MAX = 200, DEFINITION_VALUE_MAX = 8 * KIB };

/* Each string is a list of words, separated by spaces, and may be NULL. */
struct cli_syntax {
	char *switches;       /* flags without a value */
	char *valued;         /* flags with one value */
	char *optional;       /* flags with a value unless the next word is a flag */
	char *listed;         /* flags that take every word up to the next flag */
	char *dropped;        /* flags that a resume leaves out, such as those with a prompt */
	char *new_only;       /* flags that it leaves out only if it names a conversation */
	char *selectors;      /* flags and subcommands that take a conversation's id */
	char *one_shots;      /* flags and subcommands that run one turn and exit */
	char *utilities;      /* flags and subcommands that start no agent, such as `login` */
	char *resume;         /* the words that name a conversation, one of which has {id} */
	char *secrets;        /* flags whose value is a secret, which kolu may not store */
	char *directory;      /* flags whose value is the directory to work in */
	char *paths;          /* flags whose values are other paths */
	char *fork;           /* flags that make a copy, which is saved only at its first prompt */
	char *fork_sources;   /* flags that choose what those copy */
	bool has_comma_lists; /* a value of `paths` may be several, joined by commas */
};

/* What a pattern's match says. */
enum rule_meaning {
	RULE_WORKING,
	RULE_AWAITING, /* within a turn */
	RULE_MENU,     /* awaiting, but not because of a turn */
	RULE_WAITING,
	RULE_STARTING,
	RULE_NEW, /* its conversation is an empty one */
	RULE_RETRY,
	RULE_BACKGROUND,
	RULE_NAME,
	RULE_REPLY,
	RULE_FAILED, /* this and the next are about its last turn */
	RULE_INTERRUPTED,
	RULE_EMPTY,
	RULE_DRAFT,
	RULE_CHOICE,
	RULE_TOP,
	RULE_CONFIRM,
	RULE_YES,
	RULE_NO,
	RULE_TEXT,
	RULE_DISMISS, /* a choice for "no" that is taken with the key that dismisses */
	RULE_VAGUE,   /* a reported question that says nothing of what is asked */
	RULE_REMOVE,
};

struct pattern_rule {
	enum rule_meaning meaning;
	struct regex *regex;
	char *name; /* for `explain`, such as "gemini.ini:31 (working)" */
};

struct pattern_rules {
	struct pattern_rule *items;
	size_t count;
};

/* A JSON or JSONL file of the agent's. */
struct file_rules {
	char *path; /* alternatives, separated by spaces; NULL if the agent has no such file */
	struct json_path id;
	struct json_path start_ticks; /* of a pid file only */
	bool may_lag;                 /* likewise: it may name no conversation, or an earlier one */
	struct json_path rows;        /* of a transcript that is one JSON value: its list of rows */
	char *last_row; /* likewise: the name of a file beside it, which is read as one more row */
	struct row_rules rules;
};

/* The compiled-in code that an agent needs for what its rules cannot say. */
enum reader_id { READER_NONE, READER_CLAUDE_CODE, READER_CODEX, READER_GEMINI, READER_OPENCODE };

struct definition {
	char *kind;
	char *file; /* NULL if it is built in */
	char *text; /* of that file */

	char *name;         /* for people; may be NULL, as may all the strings but `program` */
	char *program;      /* the name of its command */
	char *aliases;      /* other names of that command, or of the program that it starts */
	char *package;      /* its name in npm */
	char *app;          /* its name in its OSC 7501 reports; NULL if it sends none */
	char *home;         /* alternatives for the folder of its files */
	char *settings;     /* the environment variables that say where its files are */
	char *markers;      /* those that it sets for its children, which no terminal may inherit */
	char *restrictions; /* those that limit what it may do, which a resume must keep */
	enum reader_id reader;
	bool awaits_paste_mode; /* it reads its keyboard once it has enabled bracketed paste */
	bool starts_alone; /* as it starts, it may delete a conversation that another is resuming */
	bool has_daemon;   /* its turns run in a daemon, and so outlast a hang-up */
	struct cli_syntax syntax;

	struct pattern_rules title, screen, box, dialog;
	bool dialog_ignores_paste; /* an answer in words must be typed */
	struct {
		char *interrupt; /* one key, or two with a space between them */
		char *clear;     /* empties its input box */
		char *dismiss;   /* closes a dialog that has no choice for "no" */
		char *text;      /* opens a dialog's choice for text; NULL if choosing it does */
	} keys;

	struct file_rules pid_file, transcript;
	struct pattern_rules prompt_filters;

	/* These follow from the rest. */
	bool needs_pairing; /* its files name no process; see transcript_pairing.h */
	bool needs_polling; /* no report or title marks a change of its state */
};

/* path is the user's file, or NULL for a definition that is built in. Returns NULL if the text has
 * a mistake, and then appends "PATH:LINE: message" for each to *problems. */
struct definition *definition_parse(const char *kind, const char *path, struct bytes text,
                                    struct strv *problems);
/* For AUTO. Harmless on NULL. */
void definition_freep(struct definition **definition);

bool pattern_rules_have(const struct pattern_rules *rules, enum rule_meaning meaning);

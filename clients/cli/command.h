/* command.h: a verb of the command line, and its arguments as parsed. */
#pragma once
#include "clients/common/link.h"

enum { EXIT_TIMEOUT = 2, EXIT_GONE = 3, EXIT_INTERRUPTED = 130 };

struct flag {
	const char *name;  /* without the dashes */
	const char *takes; /* what its value is called; NULL for a switch */
	const char *help;
	bool repeats;
};
#define FLAGS(...) ((const struct flag[]){ __VA_ARGS__, { 0 } })
#define JSON_FLAG                                                                                  \
	{                                                                                          \
		.name = "json", .help = "print the result as JSON"                                 \
	}
#define TIMEOUT_FLAG                                                                               \
	{                                                                                          \
		.name = "timeout", .takes = "D",                                                   \
		.help = "stop waiting after so many ms, or 90s, 5m, 2h (default: never)"           \
	}

struct invocation;

enum { WORDS_ANY = INT32_MAX };

struct command {
	const char *name;
	const char *words; /* the positional arguments, for the usage line */
	size_t min_words, max_words;
	bool words_end_flags; /* the first word starts another program's arguments */

	const char *summary, *details, *example;
	const struct flag *flags; /* ends at a row without a name */
	const char *letters;      /* with "o", -o is the first flag whose name starts so */
	/* For a verb with further flags that it parses itself. Each of those goes into words as it
	 * is, as does a "--". This says whether the argument after such a flag is its value, and so
	 * goes along whatever it looks like; words holds what came before. */
	bool (*own_flag_takes_value)(const struct invocation *in, const char *flag);
	/* Optional: writes the help page, in place of the usual one. */
	void (*help)(const struct invocation *in, struct buf *out);
	bool on_its_machine; /* it looks at the daemons' machine, so the kolu there runs it */
	int usage_status;    /* the exit status for a command line that is refused; default 1 */
	int endpoint_status; /* the exit status for an endpoint that cannot be used; default 1 */
	/* Returns the exit status, or -1 with *err for status 1. */
	int (*run)(struct invocation *in, struct error *err);
};

struct invocation {
	const struct command *command; /* NULL if none was named */
	struct strv given;             /* NAME=VALUE for each flag, in order */
	struct strv words;
	char **argv; /* the whole command line */
	struct endpoint endpoint;
	struct link padi;
};

/* In the order of the help page. Each list ends in a zero. */
extern const struct command_group {
	const char *title;
	const struct command *const *commands;
} command_groups[];
/* In that order; NULL past the last. */
const struct command *command_at(size_t index);
extern const struct flag common_flags[];

extern const struct command command_run, command_create, command_ls, command_attach, command_detach,
        command_resize, command_rename, command_kill, command_send, command_exec, command_wait,
        command_snapshot, command_history, command_screenshot, command_grep, command_ask,
        command_debrief, command_inbox, command_watch, command_explain, command_worktree,
        command_mcp, command_surface, command_brain, command_sleep, command_wake, command_restore,
        command_pin, command_unpin, command_status, command_upgrade, command_stop, command_setup,
        command_doctor, command_shell_init, command_completion, command_web, command_host,
        command_relay;

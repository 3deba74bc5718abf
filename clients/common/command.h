/* command.h: the commands of `kolu`. Each is one row, in a file of clients/cli/commands/, from
 * which its argument checks, help, man page and completions are made. The simplest calls one verb
 * on a terminal, and prints the result:
 *
 *     COMMAND(poke, GROUP_TERMINALS, 90) = {
 *             .words = { "ID", .min = 1, .max = 1 },
 *             .summary = "Poke a terminal",
 *             .example = "kolu poke build",
 *             .flags = FLAGS(JSON_FLAG),
 *             .verb = VERB_POKE,
 *     };
 */
#pragma once
#include "clients/common/rpc.h"

enum { EXIT_TIMEOUT = 2, EXIT_GONE = 3, EXIT_INTERRUPTED = 130 };

struct flag {
	const char *name;  /* without the dashes */
	const char *takes; /* what its value is called; NULL for a switch */
	const char *help;  /* NULL hides the flag */
	bool repeats;
};
#define FLAGS(...) ((const struct flag[]){ __VA_ARGS__, { 0 } })
/* clang-format off */
#define JSON_FLAG { "json", NULL, "print the result as JSON", false }
#define TMUX_FLAG { "tmux", NULL, "give it a tmux whose panes are kolu terminals, for teammates", false }
#define TIMEOUT_FLAG \
	{ "timeout", "D", "stop waiting after so many ms, or 90s, 5m, 2h (default: never)", false }
/* clang-format on */

/* The sections of the help page, in order. */
enum command_group {
	GROUP_TERMINALS,
	GROUP_IO,
	GROUP_AGENTS,
	GROUP_RESTORE,
	GROUP_REMOTE,
	GROUP_DAEMONS
};

/* What a command does with the terminal that its ID names. */
enum {
	ID_ACTIVE = 1 << 0,   /* it needs a running terminal, so completion offers only those */
	ID_INACTIVE = 1 << 1, /* completion offers only those that are not running */
	ID_MODIFIED = 1 << 2, /* it changes the terminal, or types into it */
};

enum { WORDS_ANY = INT32_MAX };

/* A parsed command line, and the connection that it asks for. */
struct invocation {
	const struct command *command; /* NULL if none was named */
	struct strv given;             /* NAME=VALUE for each flag, in order */
	struct strv words;             /* the positional arguments */
	char **argv;
	struct endpoint endpoint;
	struct rpc_client padi;
};

struct command {
	const char *name; /* COMMAND sets these three */
	enum command_group group;
	int place;
	struct {
		const char *usage; /* completion reads this too: ID, FILE, SHELL and so on */
		size_t min, max;
		bool end_flags; /* the first word starts another program's arguments */
	} words;
	const char *alias; /* another name that it answers to */
	unsigned id;       /* ID_* bits */
	const char *summary, *details, *example;
	const struct flag *flags; /* ends at a row without a name */
	const char *letters;      /* with "o", -o is the first flag whose name starts with o */

	/* Without `run`, this verb of padi is called with the first word as `id`, and whatever
	 * `pack` adds. The result is printed as JSON with --json, or if there is no `print`. */
	enum verb_id verb;
	int (*pack)(struct invocation *in, struct pack *args, struct error *err);
	void (*print)(const struct invocation *in, value *result);
	/* Returns the exit status, or -1 with *err for status 1. */
	int (*run)(struct invocation *in, struct error *err);

	/* For a command that parses further flags itself. Unknown flags and "--" are then added to
	 * in->words. This says whether the argument after such a flag is its value. */
	bool (*own_flag_takes_value)(const struct invocation *in, const char *flag);
	/* Writes the help page, in place of the usual one. */
	void (*help)(const struct invocation *in, struct buf *out);
	bool runs_on_host;   /* with --host, the kolu on that host runs the command */
	bool keeps_signals;  /* it may exec a program, which must inherit our signal dispositions */
	int usage_status;    /* the exit status for a command line that is refused; default 1 */
	int endpoint_status; /* the exit status for an endpoint that cannot be used; default 1 */
};

/* Defines a row, and registers it before main runs. A program therefore has the commands whose
 * object files it links; the linker would not take one from an archive. The command is named `id`,
 * unless the row has a name. In its group of the help page, the lowest place comes first. */
#define COMMAND(id, group, place)                                                                  \
	static struct command id##_command;                                                        \
	__attribute__((constructor)) static void id##_register(void)                               \
	{                                                                                          \
		command_register(&id##_command, #id, group, place);                                \
	}                                                                                          \
	static struct command id##_command
void command_register(struct command *c, const char *id, enum command_group group, int place);

/* In the order of the help page. NULL past the last. */
const struct command *command_at(size_t index);
/* The title of the group that starts at that index, or NULL if none does. */
const char *command_group_title(size_t index);
/* NULL if there is none. */
const struct command *command_find(const char *name);

/* The flags that every command takes. */
extern const struct flag command_common_flags[];

#include "proto/verbs/verbs.h"

#include <limits.h>

#include "proto/screen/screen.h"

/* clang-format off */
#define PADI (1U << DAEMON_PADI)
#define KAVAL (1U << DAEMON_KAVAL)
#define ARGS(...) (const struct arg[]){ __VA_ARGS__, { 0 } }
#define NO_ARGS (const struct arg[]){ { 0 } }
#define REQUIRED true
#define OPTIONAL false

#define FLAG(name, help) { name, ARG_BOOL, OPTIONAL, 0, 0, help }
#define OFFSET(name, need, help) { name, ARG_INT, need, 0, INT64_MAX, help }
#define POSITIVE(name, need, help) { name, ARG_INT, need, 1, INT32_MAX, help }
#define STRINGS(name, need, help) { name, ARG_TEXTS, need, 0, 200000, help }
#define PATH(name, need, help) { name, ARG_TEXT, need, 0, PATH_MAX - 1, help }
#define NAME(need) { "name", ARG_TEXT, need, 0, VERB_NAME_MAX, "unique among terminals" }
#define TERMINAL { "id", ARG_TEXT, REQUIRED, 0, 1024, "a name, or a unique prefix of an id" }
#define PTY(need) { "id", ARG_ID, need, 0, 0, "the terminal" }
#define RETRY { "retryAfterMs", ARG_INT, OPTIONAL, 0, INT64_MAX / 2, "on a retry, the time since the first try" }
#define TIMEOUT POSITIVE("timeoutMs", OPTIONAL, "default: none"), RETRY
#define SIZE(need) \
	{ "cols", ARG_INT, need, SCREEN_COLS_MIN, SCREEN_COLS_MAX, "width" }, \
	{ "rows", ARG_INT, need, SCREEN_ROWS_MIN, SCREEN_ROWS_MAX, "height" }
#define ONCE \
	{ "token", ARG_INT, OPTIONAL, 1, INT64_MAX, "random; a retry with the same one is not typed twice" }, \
	RETRY
#define FACTS(need) \
	{ "facts", ARG_MAP, need, 0, 0, \
	  "of the real terminal: `{colours, kittyKeyboard, cellWidth, cellHeight}`" }
#define PTY_SETUP \
	{ "umask", ARG_INT, OPTIONAL, 0, 0777, "default 022" }, \
	{ "startRow", ARG_INT, OPTIONAL, 0, SCREEN_ROWS_MAX, "where the cursor starts" }, \
	{ "tty", ARG_MAP, OPTIONAL, 0, 0, "termios: `{iflag, oflag, lflag, cc}`" }, \
	PATH("ticket", OPTIONAL, "a file: the program starts only if it is the one to remove it"), \
	FACTS(OPTIONAL)

#define WAIT_RESULT(met) "`{id, result: \"met\", met: {" met "}}`, or " \
	"`{id, result: \"timeout\" or \"gone\", elapsedMs}`"
#define PTY_STATE "`{id, pid, startTicks, exit?, fd}` with a read-only descriptor of the store"

const struct verb verbs[VERBS] = {
	[VERB_HELLO] = {
		"hello", PADI | KAVAL, RIGHT_READ, "Name the daemon and its wire version.",
		"`{daemon, wire, version, build, pid, startedAt, socket, stateRoot}`; "
		"padi adds `kavalSocket` and `warning?`",
		ARGS(FLAG("readOnly", "give up every right but reading, for this connection"),
		     POSITIVE("wire", OPTIONAL, "the caller's version; if the daemon does not speak it, it refuses all later calls")),
	},
	[VERB_STATUS] = {
		"status", PADI | KAVAL, RIGHT_READ, "Describe the daemon.",
		"as `hello`, with `terminals`: how many are running", NO_ARGS,
	},
	[VERB_UPGRADE] = {
		"upgrade", PADI, RIGHT_ADMIN,
		"Hand over to another padi. If that one does not start, this one serves on.", "`{}`",
		ARGS(PATH("directory", REQUIRED, "holds the new programs")),
	},
	[VERB_STOP] = {
		"stop", PADI, RIGHT_ADMIN, "End the three daemons. Refused while terminals live.", "`{}`",
		ARGS(FLAG("killTerminals", "first kill each that does")),
	},
	[VERB_LIST] = {
		"terminals_list", PADI, RIGHT_READ, "List the terminals, by id.", "`{terminals: [Record]}`",
		ARGS(FLAG("all", "include those that have exited")),
	},
	[VERB_GET] = {
		"terminals_get", PADI, RIGHT_READ, "Describe one terminal.", "Record", ARGS(TERMINAL),
	},
	[VERB_RENAME] = {
		"terminals_rename", PADI, RIGHT_MANAGE, "Name a terminal.", "`{id, name}`",
		ARGS(TERMINAL, NAME(REQUIRED)),
	},
	[VERB_RESIZE] = {
		"terminals_resize", PADI, RIGHT_MANAGE, "Set a terminal's size.", "`{id, cols, rows}`",
		ARGS(TERMINAL, SIZE(REQUIRED)),
	},
	[VERB_DETACH] = {
		"terminals_detach", PADI, RIGHT_MANAGE, "Detach every viewer.", "`{id, viewers}`",
		ARGS(TERMINAL),
	},
	[VERB_CREATE] = {
		"lifecycle_create", PADI, RIGHT_MANAGE, "Start a terminal.", "`{id, pid, parentId?, ran?}`",
		ARGS({ "placement", ARG_MAP, REQUIRED, 0, 0,
		       "`{kind: \"toplevel\"}` or `{kind: \"child-of\", parentId}`" },
		     { "id", ARG_ID, OPTIONAL, 0, 0, "chosen by the caller, so that a retry starts nothing twice" },
		     PATH("cwd", OPTIONAL, "absolute; default: home"),
		     STRINGS("argv", OPTIONAL, "run at the shell's first prompt"),
		     FLAG("noShell", "argv is the root process"),
		     FLAG("transparent", "for `kolu run`: as noShell, with nearly all of callerEnv"),
		     NAME(OPTIONAL),
		     { "intent", ARG_TEXT, OPTIONAL, 0, 64 * KIB, "what it is for" },
		     STRINGS("env", OPTIONAL, "`NAME=VALUE`, set and saved"),
		     STRINGS("callerEnv", OPTIONAL, "the environment to inherit from; default: padi's"),
		     SIZE(OPTIONAL), PTY_SETUP),
	},
	[VERB_FIND_RUN] = {
		"lifecycle_findRun", PADI, RIGHT_READ,
		"Find the terminal that `kolu run` should return to. No other connection finds it by its command while this one is open.", "`{id?}`",
		ARGS(NAME(OPTIONAL), STRINGS("argv", REQUIRED, "the command"),
		     PATH("cwd", REQUIRED, "where it was started")),
	},
	[VERB_ACKNOWLEDGE] = {
		"lifecycle_acknowledge", PADI, RIGHT_MANAGE,
		"Say that a person has seen the terminal's end, so `kolu run` starts afresh.", "`{}`",
		ARGS(TERMINAL),
	},
	[VERB_SEND] = {
		"lifecycle_sendInput", PADI, RIGHT_INPUT, "Type text or keys. Never adds Enter.",
		"`{id, bytes, paste, keys, offset}`",
		ARGS(TERMINAL,
		     { "text", ARG_BYTES, OPTIONAL, 0, VERB_INPUT_MAX, "what to type" },
		     { "keys", ARG_TEXTS, OPTIONAL, 0, VERB_KEYS_MAX, "key names, instead of text" },
		     FLAG("paste", "force bracketed paste on or off"),
		     FLAG("document", "treat one line of text as several are treated"), ONCE),
	},
	[VERB_KILL] = {
		"lifecycle_kill", PADI, RIGHT_MANAGE,
		"End a terminal's processes, then remove its record.", "`{id, pid}`", ARGS(TERMINAL),
	},
	[VERB_SNAPSHOT] = {
		"screen_snapshot", PADI, RIGHT_READ, "Read the history and the screen.",
		"`{id, text, lines, cols, rows, cursor: {x, y}, offset, hash}`",
		ARGS(TERMINAL, POSITIVE("tail", OPTIONAL, "only the last lines"),
		     FLAG("viewport", "only the visible rows"), FLAG("ansi", "keep colours"),
		     FLAG("join", "join soft wraps")),
	},
	[VERB_SCROLLBACK] = {
		"screen_scrollback", PADI, RIGHT_READ, "Read the rows above the screen, with colours.",
		"`{id, text, lines}`",
		ARGS(TERMINAL, POSITIVE("lines", OPTIONAL, "only those nearest the screen")),
	},
	[VERB_WAIT_IDLE] = {
		"wait_outputSettled", PADI, RIGHT_READ, "Wait until there has been no output for a time.",
		WAIT_RESULT("fired: \"idle\", elapsedMs"),
		ARGS(TERMINAL, POSITIVE("idleMs", REQUIRED, "the silence"), TIMEOUT),
	},
	[VERB_WAIT_MATCH] = {
		"wait_outputMatch", PADI, RIGHT_READ, "Wait for output that matches.",
		WAIT_RESULT("fired: \"match\", elapsedMs, matchedLine") "; `outputLost: true` if overtaken",
		ARGS(TERMINAL, { "pattern", ARG_BYTES, REQUIRED, 0, VERB_PATTERN_MAX, "PCRE2" },
		     OFFSET("since", OPTIONAL, "an output offset; default: now"), TIMEOUT),
	},
	[VERB_WAIT_EXIT] = {
		"wait_exit", PADI, RIGHT_READ, "Wait for the root process to end.",
		WAIT_RESULT("fired: \"exit\", elapsedMs, exit"), ARGS(TERMINAL, TIMEOUT),
	},

	[VERB_PTY_SUBSCRIBE] = {
		"pty_subscribe", KAVAL, RIGHT_READ,
		"Get a `terminal` notification for each terminal, and again when one starts or ends: "
		PTY_STATE ".", "`{}`, once the list is complete", NO_ARGS,
	},
	[VERB_PTY_SPAWN] = {
		"pty_spawn", KAVAL, RIGHT_MANAGE, "Start a program on a PTY, unless that id exists.",
		PTY_STATE,
		ARGS(PTY(REQUIRED), STRINGS("argv", REQUIRED, "found by the PATH in env"),
		     STRINGS("env", REQUIRED, "`NAME=VALUE`"), PATH("cwd", REQUIRED, "absolute"),
		     SIZE(REQUIRED), PTY_SETUP),
	},
	[VERB_PTY_WRITE] = {
		"pty_write", KAVAL, RIGHT_INPUT, "Queue input from a script, whole or not at all.",
		"`{offset}`",
		ARGS(PTY(REQUIRED), { "data", ARG_BYTES, REQUIRED, 0, VERB_INPUT_MAX + KIB, "the bytes" }, ONCE),
	},
	[VERB_PTY_RESIZE] = {
		"pty_resize", KAVAL, RIGHT_MANAGE, "Resize the PTY and the screen.", "`{}`",
		ARGS(PTY(REQUIRED), SIZE(REQUIRED)),
	},
	[VERB_PTY_SYNC] = {
		"pty_sync", KAVAL, RIGHT_READ,
		"Bring the store up to date with the PTY. Without an id, publish what every terminal has read.",
		"`{}`", ARGS(PTY(OPTIONAL)),
	},
	[VERB_PTY_AWAIT] = {
		"pty_await", KAVAL, RIGHT_READ, "Wait for output past an offset, or the end.", "`{}`",
		ARGS(PTY(REQUIRED), OFFSET("offset", REQUIRED, "what has been seen")),
	},
	[VERB_PTY_DETACH] = {
		"pty_detach", KAVAL, RIGHT_MANAGE, "Detach every viewer.", "`{viewers}`", ARGS(PTY(REQUIRED)),
	},
	[VERB_PTY_RELEASE] = {
		"pty_release", KAVAL, RIGHT_MANAGE, "Close a terminal that has ended.", "`{}`",
		ARGS(PTY(REQUIRED)),
	},
	[VERB_VIEW_ATTACH] = {
		"view_attach", KAVAL, RIGHT_READ,
		"Make this connection a viewer. It then gets `output` notifications, "
		"`{data, offset?, lines?, typed, repaint?}`, and at last `exited` `{exit}` or `detached`. "
		"An `output` without an offset is a clipped picture. `unguarded` asks for a call to padi, which starts a keeper.",
		"`{typed, unconfirmed?}`: how much of this token's input has been taken",
		ARGS(PTY(REQUIRED), POSITIVE("cols", REQUIRED, "the viewer's width"),
		     POSITIVE("rows", REQUIRED, "the viewer's height"),
		     FLAG("takeSize", "resize the terminal to the viewer"),
		     FLAG("exclusive", "refuse if there is another viewer"),
		     OFFSET("offset", OPTIONAL, "from the last `output`: go on from there if possible"),
		     OFFSET("lines", OPTIONAL, "from the last `output`: history that a repaint can leave out"),
		     OFFSET("typed", OPTIONAL, "from the last `output`"), ONCE),
	},
	[VERB_VIEW_INPUT] = {
		"view_input", KAVAL, RIGHT_INPUT, "Type. The typist's size becomes the terminal's.", "`{}`",
		ARGS({ "data", ARG_BYTES, REQUIRED, 0, VERB_VIEW_WINDOW, "the bytes" }),
	},
	[VERB_VIEW_RESIZE] = {
		"view_resize", KAVAL, RIGHT_READ, "Say that the viewer's window has changed.", "`{}`",
		ARGS(POSITIVE("cols", REQUIRED, "width"), POSITIVE("rows", REQUIRED, "height")),
	},
	[VERB_VIEW_FACTS] = {
		"view_facts", KAVAL, RIGHT_INPUT, "Describe the viewer's real terminal.", "`{}`",
		ARGS(FACTS(REQUIRED)),
	},
};
/* clang-format on */

/* The macros in which rows are written. */
#pragma once
#define PADI (1U << DAEMON_PADI)
#define KAVAL (1U << DAEMON_KAVAL)
#define CLIENT 0U
#define ARGS(...) (const struct arg[]){ __VA_ARGS__, { 0 } }
#define NO_ARGS (const struct arg[]){ { 0 } }
#define REQUIRED true
#define OPTIONAL false

/* An argument. Its help text comes last, and optional fields such as .source may follow that. */
#define ARG(name_, type_, need, min_, max_, ...) \
	{ .name = (name_), .type = (type_), .required = (need), .min = (min_), .max = (max_), .help = __VA_ARGS__ }
#define FLAG(name, ...) ARG(name, ARG_BOOL, OPTIONAL, 0, 0, __VA_ARGS__)
#define OFFSET(name, need, ...) ARG(name, ARG_INT, need, 0, INT64_MAX, __VA_ARGS__)
#define POSITIVE(name, need, ...) ARG(name, ARG_INT, need, 1, INT32_MAX, __VA_ARGS__)
#define TEXT(name, need, max, ...) ARG(name, ARG_TEXT, need, 0, max, __VA_ARGS__)
#define DATA(name, need, max, ...) ARG(name, ARG_BYTES, need, 0, max, __VA_ARGS__)
#define STRINGS(name, need, ...) ARG(name, ARG_TEXTS, need, 0, 200000, __VA_ARGS__)
#define PATH(name, need, ...) TEXT(name, need, PATH_MAX - 1, __VA_ARGS__)
#define MAP(name, need, ...) ARG(name, ARG_MAP, need, 0, 0, __VA_ARGS__)
#define WIRE_ONLY .source = FROM_NOWHERE
#define OR_WHAT_FITS ", or over MCP what fits"

#define NAME(need) TEXT("name", need, VERB_NAME_MAX, "unique among terminals; usable in place of the id")
#define TERMINAL TEXT("id", REQUIRED, 1024, "its name, or a prefix of its id")
#define PTY(need) ARG("id", ARG_ID, need, 0, 0, "the terminal")
#define RETRY ARG("retryAfterMs", ARG_INT, OPTIONAL, 0, INT64_MAX / 2, "on a retry, the time since the first try", WIRE_ONLY)
#define TIMEOUT POSITIVE("timeoutMs", OPTIONAL, "default: never"), RETRY
#define SIZE(need) \
	ARG("cols", ARG_INT, need, SCREEN_COLS_MIN, SCREEN_COLS_MAX, "width"), \
	ARG("rows", ARG_INT, need, SCREEN_ROWS_MIN, SCREEN_ROWS_MAX, "height")
#define ONCE \
	ARG("token", ARG_INT, OPTIONAL, 1, INT64_MAX, "random; a retry with the same one is not done twice", \
	    .source = FROM_TOKEN), \
	RETRY
#define INTERFACE \
	TEXT("themeName", OPTIONAL, VERB_NAME_MAX, "for user interfaces"), \
	MAP("canvasLayout", OPTIONAL, "for user interfaces: `{x, y, w, h}`"), \
	MAP("subPanel", OPTIONAL, "for user interfaces"), \
	MAP("rightPanel", OPTIONAL, "for user interfaces")
#define FACTS(need) \
	MAP("facts", need, "of the real terminal: `{colours, kittyKeyboard, cellWidth, cellHeight}`", WIRE_ONLY)
#define PTY_SETUP \
	ARG("umask", ARG_INT, OPTIONAL, 0, 0777, "default 022", WIRE_ONLY), \
	ARG("startRow", ARG_INT, OPTIONAL, 0, SCREEN_ROWS_MAX, "where the cursor starts", WIRE_ONLY), \
	MAP("tty", OPTIONAL, "termios: `{iflag, oflag, lflag, cc}`", WIRE_ONLY), \
	PATH("ticket", OPTIONAL, "a file: the program starts only if it is the one to remove it", WIRE_ONLY), \
	FACTS(OPTIONAL)

/* TIMEOUT without its RETRY, which ONCE has too. */
#define TIME_LIMIT POSITIVE("timeoutMs", OPTIONAL, "default: never")

/* The result of a wait. `more` is empty, or is a comma and further keys. */
#define WAIT_RESULT(met, more) \
	"{id, result: \"met\" | \"timeout\" | \"gone\" | \"closed\", elapsedMs?: int, error?, met?: {" met "}" more "}"

/* verbs.h: every call on the wire, stated once. Dispatch, argument checks and docs/wire.md all
 * come from this table. Names are never changed or reused. */
#pragma once
#include "proto/endpoint/root.h"
#include "proto/wire/value.h"

enum verb_id {
	VERB_HELLO,
	VERB_STATUS,
	/* padi */
	VERB_UPGRADE,
	VERB_STOP,
	VERB_LIST,
	VERB_GET,
	VERB_RENAME,
	VERB_RESIZE,
	VERB_DETACH,
	VERB_CREATE,
	VERB_FIND_RUN,
	VERB_ACKNOWLEDGE,
	VERB_SEND,
	VERB_KILL,
	VERB_SNAPSHOT,
	VERB_SCROLLBACK,
	VERB_WAIT_IDLE,
	VERB_WAIT_MATCH,
	VERB_WAIT_EXIT,
	/* kaval */
	VERB_PTY_SUBSCRIBE,
	VERB_PTY_SPAWN,
	VERB_PTY_WRITE,
	VERB_PTY_RESIZE,
	VERB_PTY_SYNC,
	VERB_PTY_AWAIT,
	VERB_PTY_DETACH,
	VERB_PTY_RELEASE,
	VERB_VIEW_ATTACH,
	VERB_VIEW_INPUT,
	VERB_VIEW_RESIZE,
	VERB_VIEW_FACTS,
	VERBS,
};

enum right {
	RIGHT_READ = 1 << 0,
	RIGHT_INPUT = 1 << 1,
	RIGHT_MANAGE = 1 << 2, /* make, change and end terminals */
	RIGHT_ADMIN = 1 << 3,  /* replace and stop daemons */
	RIGHTS_ALL = RIGHT_READ | RIGHT_INPUT | RIGHT_MANAGE | RIGHT_ADMIN,
};

enum {
	VERB_INPUT_MAX = 4 * MIB,
	VERB_NAME_MAX = 128,
	VERB_PATTERN_MAX = 4 * KIB,
	VERB_KEYS_MAX = 1024,
	/* A viewer sends no more input than this beyond what kaval has acknowledged. */
	VERB_VIEW_WINDOW = 128 * KIB,
};

enum arg_type {
	ARG_BOOL = 1,
	ARG_INT,   /* min to max */
	ARG_TEXT,  /* not blank, no NUL, at most max bytes */
	ARG_BYTES, /* at most max bytes */
	ARG_ID,    /* a whole terminal id */
	ARG_TEXTS, /* a list of at most max strings without NUL */
	ARG_MAP,
};

struct arg {
	const char *name;
	enum arg_type type;
	bool required;
	int64_t min, max;
	const char *help;
};

struct verb {
	const char *name;
	unsigned served_by; /* 1 << enum daemon */
	unsigned needs;     /* enum right; a row without one is refused to everyone */
	const char *summary, *result;
	const struct arg *args; /* ends at a row without a name */
};

extern const struct verb verbs[VERBS];

/* VERBS if the daemon has no such verb. */
enum verb_id verb_find(struct bytes name, enum daemon daemon);
/* Unknown keys pass, and nil stands for absent. */
int verb_check(enum verb_id id, unsigned rights, value *args, struct error *err);

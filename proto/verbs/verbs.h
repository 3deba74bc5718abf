/* verbs.h: every call on the wire, stated once, in rows/. Dispatch, argument checks, the MCP tools,
 * `kolu surface` and docs/wire.md all come from this table. Names are never changed or reused. */
#pragma once
#include "proto/endpoint/root.h"
#include "proto/wire/pack.h"
#include "proto/wire/value.h"

enum verb_id {
#define ROW(id, ...) id,
#include "proto/verbs/rows/all.h"
#undef ROW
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
	VERB_EXEC_OUTPUT_MAX = 64 * MIB, /* in one answer */
	VERB_NAME_MAX = 128,
	VERB_PATTERN_MAX = 4 * KIB,
	VERB_KEYS_MAX = 1024,
	VERB_CHUNK_MAX = 256 * KIB,
	VERB_UPLOAD_MAX = 256 * MIB,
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

/* Where a tool's argument comes from. A caller on the wire may give any of them. */
enum arg_source {
	FROM_USER,
	FROM_NOWHERE, /* tools neither offer nor send it */
	FROM_TOKEN,   /* id_new_token(), once for all tries */
	FROM_NEW_ID,  /* id_new(), likewise */
	FROM_ENVIRON, /* the caller's environment */
	FROM_SELF,    /* $KAVAL_TERMINAL_ID, as it is */
	FROM_OFFSET,  /* the user; else the present output offset, so a retry misses nothing */
};

struct arg {
	const char *name;
	enum arg_type type;
	bool required;
	int64_t min, max;
	const char *help;
	enum arg_source source;
	const char *shape; /* optional: of a map, or the choices of a text or of a list's items */
	/* Optional: the WIRE_REVISION that added it, if to ignore it would do something else than
	 * the caller has asked for. Clients do not give it to an earlier daemon. */
	int revision;
};

/* A shape describes a value, for people and as a JSON schema:
 *
 *   text  bytes  int  bool  any  "literal"  A | B  [A]  Name (rows/shapes.h)
 *   {key, key: A, absent?: A, nullable~: A}     a key without a shape holds text */
struct verb {
	const char *name;
	unsigned served_by; /* 1 << enum daemon; 0 for one that the client does itself */
	unsigned needs;     /* enum right; a row without one is refused to everyone */
	const char *summary;
	const char *result;     /* a shape */
	const struct arg *args; /* ends at a row without a name */
	/* Makes it an MCP tool and a verb of `kolu surface`. Written for an agent new to kolu. */
	const char *tool;
	const char *example; /* of a tool: the words after its name in `kolu surface` */
	bool destructive;    /* it can lose work */
	bool only_reads;     /* to its user, although it needs another right */
	bool waits;          /* it may take as long as its timeoutMs allows */
};

/* Ends at a row without a name. */
extern const struct named_shape {
	const char *name, *shape;
} named_shapes[];

extern const struct verb verbs[VERBS];

/* VERBS if the daemon has no such verb. */
enum verb_id verb_find(struct bytes name, enum daemon daemon);
/* Check a call's rights and arguments. Unknown keys pass, and nil counts as absent. The name of a
 * refused argument goes into details as `field`. */
int verb_check(enum verb_id id, unsigned rights, value *args, struct error *err,
               struct pack *details);

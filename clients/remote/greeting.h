/* greeting.h: the line with which a host answers in an ssh session.
 *
 * It is "@kolu-1 WORD DETAIL", on a line of its own. Anything before it is output of the login's
 * start-up files, and is skipped. A request is answered by "open" or "absent". An upload is
 * answered by "ready" and, after the archive, by "settled". "error KIND MESSAGE" can replace any of
 * them. The two ends may be of any builds, so this format never changes. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/lib/error.h"

enum { GREETING_LINE_MAX = 4 * KIB };

struct greeting {
	enum {
		GREETING_OPEN,      /* the relay's bytes follow */
		GREETING_ABSENT,    /* there is no kolu to run */
		GREETING_READY,     /* the host waits for the archive */
		GREETING_INSTALLED, /* "settled": the bundle is in place */
		GREETING_ERROR,
	} word;
	union {
		struct {
			char system[32], machine[32]; /* from uname; safe in a file name */
		} absent;
		struct error error; /* printable */
	};
};

/* Take a greeting, and all that precedes it, off *in. Returns 0, -EAGAIN, or -EBADMSG for a
 * greeting that is not understood. */
int greeting_take(struct buf *in, struct greeting *out);

/* Write the greeting "error" to stdout, or "open" if err is NULL. */
void greeting_send(const struct error *err);

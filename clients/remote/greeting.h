/* greeting.h: the line with which a host's side of a session begins.
 *
 * It is "@kolu-1 WORD DETAIL", on a line of its own; what comes before is a login's chatter. Like
 * the requests of `kolu relay`, it never changes, as the two ends may be of any builds. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/lib/error.h"

enum { GREETING_LINE_MAX = 4 * KIB };

struct greeting {
	enum {
		GREETING_OPEN,    /* the relay's bytes follow */
		GREETING_ABSENT,  /* there is no kolu to run */
		GREETING_READY,   /* for a bundle */
		GREETING_SETTLED, /* the bundle is in place */
		GREETING_ERROR,
	} word;
	union {
		struct {
			char system[32], machine[32]; /* as uname says; fit for a file's name */
		} absent;
		struct error error; /* printable */
	};
};

/* Drop the chatter at the front of *in, and take a greeting off it. Returns 0, -EAGAIN, or -EBADMSG
 * for one that is not understood. */
int greeting_take(struct buf *in, struct greeting *out);

/* To stdout: the error, or "open" for NULL. */
void greeting_send(const struct error *err);

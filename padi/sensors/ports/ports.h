/* sensors/ports/ports.h: the TCP ports on which each terminal's processes listen. No call blocks.
 */
#pragma once
#include "proto/lib/loop.h"
#include "proto/lib/process.h"
#include "proto/wire/pack.h"

struct port_watch;

/* stirred runs when ports_describe would say something else. It only sets a timer. */
struct port_watch *port_watch_new(struct process root, loop_fn *stirred, void *context);
/* Harmless on NULL. */
void port_watch_free(struct port_watch *w);
/* A terminal has been active, so its ports may change soon. */
void ports_note_output(void);
/* Look now. done runs when that is over, or has taken too long. */
void ports_refresh(loop_fn *done, void *context);

/* Add a Record's ports. w may be NULL. */
void ports_describe(const struct port_watch *w, struct pack *out);

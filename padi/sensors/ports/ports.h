/* sensors/ports/ports.h: the TCP ports on which each terminal's processes listen. No call blocks.
 */
#pragma once
#include "proto/base/loop.h"
#include "proto/base/process.h"
#include "proto/wire/pack.h"

struct port_watch;

/* stirred runs when ports_describe would say something else. It only sets a timer. */
struct port_watch *port_watch_new(struct process root, loop_fn *stirred, void *context);
/* Harmless on NULL. */
void port_watch_free(struct port_watch *w);
/* A terminal has been active, so its ports may change soon. */
void ports_stir(void);
/* Look now. done runs when that is over, or has taken too long. */
void ports_refresh(loop_fn *done, void *context);

/* Add a Record's ports. w may be NULL. */
void ports_describe(const struct port_watch *w, struct pack *out);

/* port_watch.h: the TCP ports on which a terminal's processes listen. No call blocks. */
#pragma once
#include "proto/lib/loop.h"
#include "proto/lib/process.h"
#include "proto/wire/pack.h"

struct port_watch;

/* changed runs when the terminal's ports have changed. It must only start a timer. */
struct port_watch *port_watch_new(struct process root, loop_fn *changed, void *context);
/* Harmless on NULL. */
void port_watch_free(struct port_watch *w);
/* Some terminal has had output, so its ports may change soon. */
void port_watch_note_output(void);
/* Scan now. done runs when the scan has finished or timed out, possibly from inside this call. */
void port_watch_refresh(loop_fn *done, void *context);
/* Add a Record's ports. w may be NULL. */
void port_watch_describe(const struct port_watch *w, struct pack *out);

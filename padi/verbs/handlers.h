/* verbs/handlers.h: padi's handlers for the rows of the verb table, and what they share. */
#pragma once
#include "padi/terminal/terminal.h"

/* How long to wait for kaval before reading a screen that may be slightly behind. */
enum { SYNC_MS = 2000 };

/* Returns the handlers, by verb_id. Calls are held back while kaval is being replaced. */
verb_handler *const *handlers_init(const struct root *root);
/* Serve the calls that were held back. */
void handlers_resume(void);
const struct root *handlers_root(void);

/* The terminal that the call's id names. These fail the call and return NULL if there is none. */
struct terminal *call_terminal(struct call *call);
struct terminal *call_active_terminal(struct call *call);

/* Several rows may share a handler, and so declare it again. */
#define ROW(id, handler, ...)                                                                      \
	verb_handler handler; /* NOLINT(readability-redundant-declaration)                         \
	                       */
#include "proto/verbs/rows/padi.h"
#undef ROW

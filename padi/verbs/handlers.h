/* handlers.h: padi's handlers for the rows of the verb table. Each row declares its handler here,
 * and any file of this folder may define it. A handler gets a call whose rights and arguments have
 * been checked, and answers it exactly once, now or later. */
#pragma once
#include "padi/terminal/terminal.h"

/* Returns the handlers, by verb_id. Calls are held back while kaval is being replaced. */
verb_handler *const *handlers_init(void);
/* Serve the calls that were held back. */
void handlers_resume(void);

/* Several rows may share a handler, and so declare it again. */
/* NOLINTNEXTLINE(readability-redundant-declaration) */
#define ROW(id, handler, ...) verb_handler handler;
#include "proto/verbs/rows/padi.h"
#undef ROW

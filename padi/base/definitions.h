/* definitions.h: the agents' definitions, as padi last read them. Their mistakes are logged.
 *
 * They are read anew when asked, and when their folder changes. No definition is ever freed, not
 * even once its file has changed, so a pointer to one stays valid on every thread. */
#pragma once
#include "proto/agents/catalog.h"
#include "proto/lib/loop.h"

/* Read them for the first time. on_change runs after each later read that finds others. */
void definitions_start(loop_fn *on_change);
/* As settings_refresh, but done may be NULL. */
void definitions_refresh(loop_fn *done, void *context);
/* A folder that does not exist is not watched. This looks whether it has been made, at most once a
 * second. */
void definitions_look_for_folder(void);
/* The mistakes that the last read found. Valid until the event loop's next turn. */
const struct strv *definitions_problems(void);

/* The rest is for any thread. Without definitions_start, there are those that are built in. */

const struct catalog *definitions_get(void);
/* NULL if there is none, or if kind is NULL. */
const struct definition *definitions_find(const char *kind);
/* The one whose OSC 7501 reports have that name; NULL if there is none. */
const struct definition *definitions_find_app(const char *app);
/* Whether any of them has the variable among its `markers`, or its `restrictions`. */
bool definitions_have_marker(const char *variable);
bool definitions_have_restriction(const char *variable);

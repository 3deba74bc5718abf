/* never.h: the never-send list, which the committee and the gate each load for themselves.
 * A search that cannot be finished counts as a match. */
#pragma once
#include "proto/lib/error.h"

struct never;

/* path "" is the list that we ship. NULL, with kind "never-send", unless every line is understood.
 */
struct never *never_load(const char *path, struct error *err);
struct never *never_parse(const char *path, struct bytes text, struct error *err);
/* Takes NULL, and serves AUTO. */
void never_free(struct never **pointer);
extern const char *const never_shipped;

/* These give the pattern that matches, borrowed, or NULL. prompt is the line that the keys go into.
 */
const char *never_for_screen(struct never *n, const char *screen);
const char *never_for_keys(struct never *n, const char *prompt, const char *keys);

/* Whether that line asks for a secret. No list has a say in this. */
bool never_is_credential_prompt(const char *prompt);

/* never_send.h: the never-send list (docs/brain.md). padi and kolu-committee each load it for
 * themselves. A search that runs out of time counts as a match. */
#pragma once
#include "proto/lib/error.h"

struct never_send;

/* The text of the list that kolu ships, which never_send_load uses for the path "". */
extern const char *const never_send_default;
/* Both return NULL, with ERR_NEVER_SEND, unless every line is valid. */
struct never_send *never_send_load(const char *path, struct error *err);
struct never_send *never_send_parse(const char *path, struct bytes text, struct error *err);
/* For AUTO. *pointer may be NULL. */
void never_send_free(struct never_send **pointer);

/* Both return the pattern that matches, borrowed, or NULL. prompt is the cursor's line. */
const char *never_send_match_screen(struct never_send *list, const char *screen);
const char *never_send_match_keys(struct never_send *list, const char *prompt, const char *keys);
/* Whether the line asks for a secret. This test is built in, so no list can turn it off. */
bool never_send_is_credential_prompt(const char *prompt);

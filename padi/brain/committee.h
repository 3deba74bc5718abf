/* committee.h: runs kolu-committee, once for each request. clients/committee/main.c describes the
 * request and the reply. These calls block, and treat the reply as untrusted. */
#pragma once
#include "padi/brain/decision.h"
#include "proto/config/config.h"

/* Check that the program starts. Returns 1, or 0 if it reports that Landlock is missing, or -1. */
int committee_check(const struct config *config, struct error *err);
/* Ask the models about a screen, and fill in d->answers. Returns the tokens used, or -1. */
int committee_ask(const struct config *config, const char *goal, const struct screen_sample *sample,
                  struct decision *d, struct error *err);
/* Send an alert to page_url and page_command. Returns how many of the two are set, or -1. */
int committee_alert(const struct config *config, const char *message, struct error *err);

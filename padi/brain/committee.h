/* brain/committee.h: errands for kolu-committee. Each blocks, and believes nothing of the reply. */
#pragma once
#include "padi/brain/ruling.h"
#include "padi/brain/watcher.h"
#include "proto/config/config.h"
#include "proto/lib/error.h"

/* Whether it starts. Returns 1, or 0 if it says that it lacks Landlock, or -1. */
int committee_check(const struct config *config, struct error *err);
/* Fill in v->answers. */
int committee_consult(const struct config *config, const char *goal, const struct glance *g,
                      struct ruling *v, int64_t *tokens, struct error *err);
/* By the webhook and the command, as configured. Returns how many of those there are, or -1. */
int committee_page(const struct config *config, const char *message, struct error *err);

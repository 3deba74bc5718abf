/* help_pages.h: append the help or the `list` of `kolu surface`, made from the verb table. */
#pragma once
#include "proto/verbs/verbs.h"
#include "proto/wire/json.h"

/* Every verb, grouped by what a supervisor does, with an example. */
void help_pages_overview(struct buf *out);
void help_pages_tool(enum verb_id tool, struct buf *out);

/* The output of `list`. The JSON is the caller's. */
void help_pages_list(struct buf *out);
json_t *help_pages_list_json(void);

/* pages.h: what `kolu surface` says of itself. Each function appends to out. */
#pragma once
#include "clients/common/json.h"
#include "proto/verbs/verbs.h"

/* Every verb, grouped by what a supervisor does, with an example. */
void page_overview(struct buf *out);
void page_tool(enum verb_id tool, struct buf *out);

/* The output of `list`. The JSON is the caller's. */
void page_list(struct buf *out);
json_t *page_list_json(void);

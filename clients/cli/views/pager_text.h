/* pager_text.h: lay out a conversation or a diff as lines for the pager. */
#pragma once
#include "clients/cli/views/page_lines.h"
#include "proto/wire/value.h"

/* From the result of agent_turns. Returns the line at which the last turn starts. */
size_t pager_text_add_turns(value *result, struct page_lines *out);
/* From the result of agent_diff. */
void pager_text_add_diff(value *result, struct page_lines *out);

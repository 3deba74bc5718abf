/* remainder.h: the text that was cut from tools' results, kept for the tool result_more.
 *
 * `kolu mcp` serves each call in a process of its own, so the text is in a ring that they share.
 * A cursor names a range of it, and is good until that range is overwritten or the server ends. */
#pragma once
#include "clients/common/json.h"
#include "clients/common/link.h"

/* Make the ring, before any fork. Without this call no cursor is known. */
int remainder_init(struct error *err);

/* Keep text, which is UTF-8. Returns the `more` of a result: {tool, cursor}. */
json_t *remainder_keep(struct bytes text, bool from_end);

/* As much of the start or the end of text as takes at most room bytes inside a JSON string: whole
 * lines, unless that would waste over half of the room. */
struct bytes remainder_part(struct bytes text, bool from_end, size_t room);

/* The result of result_more; NULL with kind "unknown-cursor". */
json_t *tool_result_more(struct link *padi, value *given, struct error *err);

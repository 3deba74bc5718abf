/* overflow.h: the text that was cut from results of tools, kept for the tool result_more.
 *
 * `kolu mcp` serves each call in a process of its own, so the text is in a shared ring buffer. A
 * cursor names a range of it, and is valid until that range is overwritten or the server ends. */
#pragma once
#include "clients/common/rpc.h"
#include "proto/wire/json.h"

/* Make the ring, before any fork. Without this call no cursor is known. */
int overflow_init(struct error *err);

/* Keep text, which is UTF-8. Returns the `more` of a result: {tool, cursor}. */
json_t *overflow_store(struct bytes text, bool from_end);

/* The longest start or end of text that takes at most `room` bytes inside a JSON string. It is cut
 * between lines, unless that would waste over half of the room. */
struct bytes overflow_cut(struct bytes text, bool from_end, size_t room);

/* The result of result_more, or NULL with ERR_UNKNOWN_CURSOR. */
json_t *tool_result_more(struct rpc_client *padi, value *given, struct error *err);

/* tool.h: a row of the verb table as a tool, with JSON for its input and its output. */
#pragma once
#include "clients/common/rpc.h"
#include "proto/wire/json.h"

/* VERBS if there is no such tool. */
enum verb_id tool_find(const char *name);

/* Whether this argument is a field that the tool's user gives. */
bool tool_offers(const struct arg *arg);
/* NULL unless the tool has such a field. */
const struct arg *tool_field(enum verb_id tool, const char *name);
bool tool_only_reads(enum verb_id tool);
/* Whether the output is the bare `value` of the result. */
bool tool_is_bare(enum verb_id tool);

/* Check input, which may be NULL, without connecting. Returns NULL, or the caller's refusal:
 * {kind, message, field?}. */
json_t *tool_check(enum verb_id tool, json_t *input);

/* Call a tool whose input has been checked. *out is the caller's: the result, or with -1 the
 * refusal, {kind, message, ...}. It blocks, and carries on across a restart of padi. */
int tool_call(struct rpc_client *padi, enum verb_id tool, json_t *input, json_t **out);

/* The last failure of a call, with all the details that the daemon gave. */
json_t *tool_refusal(const struct rpc_client *padi, const struct error *err);

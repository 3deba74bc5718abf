/* result_limit.h: keep results of tools to a size that agents pass on to their models whole.
 *
 * An agent cuts a longer result, often in the middle, or moves it to a file. So a tool that can
 * page is asked for a smaller page. In any other result the largest text or list is cut, and
 * result_more serves the rest. Sizes are those of compact JSON. */
#pragma once
#include "clients/surface/tool.h"

/* Claude Code passes on 50,000 characters and 25,000 tokens, OpenCode 50 KiB, and Gemini CLI 40,000
 * characters. Codex passes on 10,000 tokens, but only 12,000 bytes to a model that it does not
 * know. */
enum { RESULT_LIMIT_DEFAULT = 32000, RESULT_LIMIT_CODEX = 10000 };
enum { RESULT_LIMIT_MIN = 4 * KIB, RESULT_LIMIT_MAX = 64 * MIB };

/* As tool_call. A result takes at most max_bytes, unless the input has a maxBytes of its own. */
int result_limit_call(struct rpc_client *padi, enum verb_id tool, json_t *input, size_t max_bytes,
                      json_t **out);

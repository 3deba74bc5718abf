/* fit.h: tools' results, in a size that agents pass on to their models whole.
 *
 * An agent cuts a longer result, often in the middle, or moves it to a file. So a tool that has
 * pages of its own is asked for a smaller one, and any other result gives up part of its largest
 * text or list, which result_more then serves. Sizes are those of compact JSON. */
#pragma once
#include "clients/surface/tool.h"

/* Claude Code passes on 50,000 characters and 25,000 tokens, OpenCode 50 KiB, and Gemini CLI 40,000
 * characters. Codex passes on 10,000 tokens, but only 12,000 bytes to a model that it does not
 * know. */
enum { FIT_BYTES = 32000, FIT_BYTES_FOR_CODEX = 10000 };
enum { FIT_BYTES_MIN = 4 * KIB, FIT_BYTES_MAX = 64 * MIB };

/* As tool_call. A result takes at most max_bytes, unless the input has a maxBytes of its own. */
int fit_call(struct link *padi, enum verb_id tool, json_t *input, size_t max_bytes, json_t **out);

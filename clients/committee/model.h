/* model.h: one prompt to a model, by Anthropic's Messages API or OpenAI's chat completions. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/lib/error.h"

struct provider {
	bool is_openai;
	const char *url; /* "" for the API's own */
	const char *key; /* may be "" */
	const char *lens_model, *arbiter_model;
	int64_t timeout_ms;
	int64_t max_tokens; /* of one answer, with the model's thinking */
};

struct model_prompt {
	const char *model, *system, *user;
};

/* Blocks, and appends the model's text. Adds the tokens used to *tokens, also on failure.
 * ERR_STOPPED means that the model was cut off or refused, so a retry would end the same way. */
int model_ask(const struct provider *p, struct model_prompt q, struct buf *text, int64_t *tokens,
              struct error *err);

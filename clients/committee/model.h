/* model.h: one question to a model, by Anthropic's Messages API or OpenAI's chat completions. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/lib/error.h"

struct provider {
	bool is_openai;
	const char *url; /* "" for the API's own */
	const char *key; /* may be "" */
	int64_t timeout_ms;
	int64_t max_tokens; /* of one answer, with the model's thinking */
};

struct question {
	const char *model, *system, *user;
};

/* Appends the model's text, and adds what was spent to *tokens also if it fails. It blocks.
 * Kind "stopped" if the model was cut off or refused, as it would again. */
int model_ask(const struct provider *p, struct question q, struct buf *text, int64_t *tokens,
              struct error *err);

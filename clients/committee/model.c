#include "clients/committee/model.h"

#include <inttypes.h>
#include <jansson.h>

#include "clients/committee/http_post.h"

enum { BYTES_PER_TOKEN = 3, COUNT_MAX = 10000000 };

static char *request_body(const struct provider *p, struct model_prompt q)
{
	json_int_t max = p->max_tokens;
	json_auto_t *json = NULL;

	if (p->is_openai)
		json = json_pack("{ss sI s[{ss ss} {ss ss}]}", "model", q.model,
		                 "max_completion_tokens", max, "messages", "role", "system",
		                 "content", q.system, "role", "user", "content", q.user);
	else
		json = json_pack("{ss sI ss s[{ss ss}]}", "model", q.model, "max_tokens", max,
		                 "system", q.system, "messages", "role", "user", "content", q.user);
	return json_dumps(json, JSON_COMPACT);
}

static char *request_url(const struct provider *p)
{
	const char *base = *p->url        ? p->url
	                   : p->is_openai ? "https://api.openai.com"
	                                  : "https://api.anthropic.com";
	int len = (int)strlen(base) - (base[strlen(base) - 1] == '/');

	len -= len > 3 && !strncmp(base + len - 3, "/v1", 3) ? 3 : 0;
	return xasprintf("%.*s/v1/%s", len, base, p->is_openai ? "chat/completions" : "messages");
}

/* "" if there is no such string. */
static const char *text_at(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text ? text : "";
}

/* Where OpenAI's API puts the answer. Anthropic's fields are in the reply itself. */
static const json_t *first_choice(const json_t *reply)
{
	return json_array_get(json_object_get(reply, "choices"), 0);
}

static void read_text(const json_t *reply, struct buf *out)
{
	const json_t *blocks = json_object_get(reply, "content");

	for (size_t i = 0; i < json_array_size(blocks); i++)
		buf_puts(out, text_at(json_array_get(blocks, i), "text"));
	buf_puts(out, text_at(json_object_get(first_choice(reply), "message"), "content"));
}

static int64_t read_tokens(const json_t *reply)
{
	static const char *const COUNTS[] = { "input_tokens", "output_tokens", "prompt_tokens",
		                              "completion_tokens" };
	int64_t sum = 0;

	for (size_t i = 0; i < COUNT(COUNTS); i++) {
		int64_t count = json_integer_value(
		        json_object_get(json_object_get(reply, "usage"), COUNTS[i]));

		sum += MIN(MAX(count, 0), COUNT_MAX);
	}
	return sum;
}

/* After a cut-off or a refusal, the text is no answer even if it parses as one. Local servers have
 * their own names for a normal end, so only the known bad stop reasons count. */
static int check_stop(const struct provider *p, const json_t *reply, struct error *err)
{
	const json_t *choice = first_choice(reply);
	const char *refusal = text_at(json_object_get(choice, "message"), "refusal");
	AUTO(freep)
	char *reason =
	        xasprintf("%s%s", text_at(reply, "stop_reason"), text_at(choice, "finish_reason"));

	if (streq(reason, "max_tokens") || streq(reason, "length"))
		return FAIL(err, ERR_STOPPED,
		            "the model stopped at its limit of %" PRId64
		            " tokens (%s); raise max_tokens under [committee]",
		            p->max_tokens, reason);
	if (streq(reason, "model_context_window_exceeded"))
		return FAIL(err, ERR_STOPPED, "the model stopped as its context was full (%s)",
		            reason);
	if (*refusal)
		return FAIL(err, ERR_STOPPED, "the model refused (refusal): %.300s", refusal);
	if (streq(reason, "refusal") || streq(reason, "content_filter"))
		return FAIL(err, ERR_STOPPED, "the model refused (%s)", reason);
	return 0;
}

int model_ask(const struct provider *p, struct model_prompt q, struct buf *text, int64_t *tokens,
              struct error *err)
{
	AUTO(freep) char *body = request_body(p, q), *url = request_url(p);
	AUTO(freep)
	char *auth = xasprintf(p->is_openai ? "Authorization: Bearer %s" : "x-api-key: %s", p->key);
	AUTO(buf_free) struct buf raw = { 0 };
	const char *headers[4] = { "Content-Type: application/json" }, **header = headers + 1;

	if (!body)
		return FAIL(err, ERR_USAGE, "the model's name is not UTF-8");
	if (!p->is_openai)
		*header++ = "anthropic-version: 2023-06-01";
	if (*p->key)
		*header = auth;
	int status = http_post(url, headers, body, p->timeout_ms, &raw, err);
	json_auto_t *reply = json_loadb((const char *)buf_bytes(&raw).ptr, raw.len, 0, NULL);
	int64_t counted = read_tokens(reply);

	read_text(reply, text);
	/* A request may be billed even if the server gives no count or no response. */
	bool is_free = status >= 300 || (status < 0 && err->kind == ERR_UNREACHED);
	*tokens +=
	        counted || is_free ? counted : (int64_t)(strlen(body) + raw.len) / BYTES_PER_TOKEN;
	if (status >= 300)
		return FAIL(err, ERR_NETWORK, "the server answers %d %.300s", status,
		            text_at(json_object_get(reply, "error"), "message"));
	return status < 0 ? -1 : check_stop(p, reply, err);
}

#include "clients/committee/model.h"

#include <inttypes.h>
#include <jansson.h>

#include "clients/committee/post.h"
#include "proto/lib/clock.h"

enum { BYTES_A_TOKEN = 3, COUNT_MAX = 10000000 };

static char *body_of(const struct provider *p, struct question q)
{
	json_t *json = p->is_openai
	                       ? json_pack("{ss sI s[{ss ss} {ss ss}]}", "model", q.model,
	                                   "max_completion_tokens", (json_int_t)p->max_tokens,
	                                   "messages", "role", "system", "content", q.system,
	                                   "role", "user", "content", q.user)
	                       : json_pack("{ss sI ss s[{ss ss}]}", "model", q.model, "max_tokens",
	                                   (json_int_t)p->max_tokens, "system", q.system,
	                                   "messages", "role", "user", "content", q.user);
	char *text = json_dumps(json, JSON_COMPACT);

	json_decref(json);
	return text;
}

static char *url_of(const struct provider *p)
{
	const char *base = *p->url        ? p->url
	                   : p->is_openai ? "https://api.openai.com"
	                                  : "https://api.anthropic.com";
	int len = (int)strlen(base) - (base[strlen(base) - 1] == '/');

	len -= len > 3 && !strncmp(base + len - 3, "/v1", 3) ? 3 : 0;
	return xasprintf("%.*s/v1/%s", len, base, p->is_openai ? "chat/completions" : "messages");
}

static void add_text(const json_t *object, const char *key, struct buf *out)
{
	const char *text = json_string_value(json_object_get(object, key));

	buf_puts(out, text ? text : "");
}

static void read_text(const json_t *reply, struct buf *out)
{
	const json_t *blocks = json_object_get(reply, "content");

	for (size_t i = 0; i < json_array_size(blocks); i++)
		add_text(json_array_get(blocks, i), "text", out);
	add_text(json_object_get(json_array_get(json_object_get(reply, "choices"), 0), "message"),
	         "content", out);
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

/* Whatever text came with such a stop is not the model's judgement, even if it reads as one. Local
 * servers have names of their own for an ordinary end, so only the known bad ones count. */
static int check_stop(const struct provider *p, const json_t *reply, struct error *err)
{
	const json_t *choice = json_array_get(json_object_get(reply, "choices"), 0);
	AUTO(buf_free) struct buf named = { 0 }, refusal = { 0 };

	add_text(reply, "stop_reason", &named);
	add_text(choice, "finish_reason", &named);
	add_text(json_object_get(choice, "message"), "refusal", &refusal);
	const char *reason = buf_str(&named);
	if (streq(reason, "max_tokens") || streq(reason, "length"))
		return FAIL(err, ERR_STOPPED,
		            "the model stopped at its limit of %" PRId64
		            " tokens (%s); raise max_tokens under [committee]",
		            p->max_tokens, reason);
	if (streq(reason, "model_context_window_exceeded"))
		return FAIL(err, ERR_STOPPED, "the model stopped as its context was full (%s)",
		            reason);
	if (refusal.len)
		return FAIL(err, ERR_STOPPED, "the model refused (refusal): %.300s",
		            buf_str(&refusal));
	if (streq(reason, "refusal") || streq(reason, "content_filter"))
		return FAIL(err, ERR_STOPPED, "the model refused (%s)", reason);
	return 0;
}

int model_ask(const struct provider *p, struct question q, struct buf *text, int64_t *tokens,
              struct error *err)
{
	AUTO(freep) char *body = body_of(p, q), *url = url_of(p);
	AUTO(buf_free) struct buf raw = { 0 }, complaint = { 0 };
	struct post post = { url, body, .deadline_ms = clock_now_ms() + p->timeout_ms };

	if (!body)
		return FAIL(err, ERR_USAGE, "the model's name is not UTF-8");
	strv_add(&post.headers, "Content-Type: application/json");
	if (!p->is_openai)
		strv_add(&post.headers, "anthropic-version: 2023-06-01");
	if (*p->key)
		strv_take(&post.headers,
		          xasprintf(p->is_openai ? "Authorization: Bearer %s" : "x-api-key: %s",
		                    p->key));
	int status = post_send(&post, &raw, err);
	json_t *reply = json_loadb((const char *)buf_bytes(&raw).ptr, raw.len, 0, NULL);
	int64_t counted = read_tokens(reply);
	int stopped = status < 0 ? 0 : check_stop(p, reply, err);

	read_text(reply, text);
	add_text(json_object_get(reply, "error"), "message", &complaint);
	json_decref(reply);
	strv_free(&post.headers);
	/* What a server does not count, or never answers, may cost all the same. */
	bool is_free = status >= 300 || (status < 0 && err->kind == ERR_UNREACHED);
	*tokens += counted || is_free ? counted : (int64_t)(strlen(body) + raw.len) / BYTES_A_TOKEN;
	if (status >= 300)
		return FAIL(err, ERR_NETWORK, "the server answers %d %.300s", status,
		            buf_str(&complaint));
	return MIN(status, stopped);
}

#include "proto/advice/answer.h"

#include <ctype.h>
#include <jansson.h>

#include "proto/lib/utf8.h"

const char *const role_names[] = { "operator", "skeptic", "safety", "arbiter" };
const char *const action_names[] = { "none", "wait", "send", NULL };
const char *const risk_names[] = { "low", "medium", "high", NULL };

static void set_why(struct answer *a, struct bytes why)
{
	AUTO(buf_free) struct buf shown = { 0 };

	utf8_printable(&shown, why);
	const char *text = buf_str(&shown);
	size_t len = utf8_whole_length(buf_bytes(&shown), ANSWER_WHY_MAX);
	memcpy(a->why, text, len);
	a->why[len] = 0;
}

struct answer answer_missing(struct bytes why)
{
	struct answer a = { 0 };

	set_why(&a, why);
	return a;
}

static struct bytes without_fence(struct bytes text)
{
	while (text.len && isspace(text.ptr[0]))
		text = bytes_skip(text, 1);
	while (text.len && isspace(text.ptr[text.len - 1]))
		text.len--;
	if (text.len > 6 && !memcmp(text.ptr, "```", 3) &&
	    !memcmp(text.ptr + text.len - 3, "```", 3)) {
		text.len -= 3;
		bytes_take_line(&text);
	}
	return text;
}

static int choice_of(const json_t *object, const char *key, const char *const *names)
{
	const char *text = json_string_value(json_object_get(object, key));

	for (int i = 0; text && names[i]; i++)
		if (streq(text, names[i]))
			return i;
	return -1;
}

/* Returns NULL, or what is wrong. jansson has refused any NUL. */
static const char *read_object(const json_t *object, struct answer *a)
{
	int action = choice_of(object, "action", action_names),
	    risk = choice_of(object, "risk", risk_names);
	const char *keys = json_string_value(json_object_get(object, "keys"));
	const char *why = json_string_value(json_object_get(object, "why"));

	if (!json_is_object(object))
		return "its answer is not one JSON object";
	if (action < 0 || risk < 0 || !why)
		return "its answer lacks a known action, a known risk or a reason";
	if (action == ACTION_SEND && (!keys || !*keys || strlen(keys) > ANSWER_KEYS_MAX))
		return "its answer has no keys to send, or too many";
	*a = (struct answer){ .is_valid = true,
		              .action = (enum action)action,
		              .risk = (enum risk)risk };
	if (action == ACTION_SEND)
		memcpy(a->keys, keys, strlen(keys));
	set_why(a, bytes_of(why));
	return NULL;
}

struct answer answer_parse(struct bytes text)
{
	struct answer a;

	if (text.len > ANSWER_TEXT_MAX)
		return answer_missing(bytes_of("its answer is too long"));
	text = without_fence(text);
	json_t *json = json_loadb((const char *)text.ptr, text.len, JSON_REJECT_DUPLICATES, NULL);
	const char *wrong = read_object(json, &a);
	json_decref(json);
	return wrong ? answer_missing(bytes_of(wrong)) : a;
}

bool answers_agree(const struct answer *a, const struct answer *b)
{
	return a->action == b->action && streq(a->keys, b->keys);
}

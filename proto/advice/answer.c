#include "proto/advice/answer.h"

#include <ctype.h>
#include <jansson.h>

#include "proto/lib/utf8.h"

const char *const role_names[] = { "operator", "skeptic", "safety", "arbiter" };
const char *const action_names[] = { "none", "wait", "send", NULL };
const char *const risk_names[] = { "low", "medium", "high", NULL };

struct model_answer answer_missing(struct bytes why)
{
	AUTO(buf_free) struct buf printable = { 0 };
	struct model_answer a = { 0 };

	utf8_printable(&printable, why);
	why = buf_bytes(&printable);
	memcpy(a.why, why.ptr, utf8_whole_length(why, ANSWER_WHY_MAX));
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

static int name_index(const json_t *object, const char *key, const char *const *names)
{
	const char *text = json_string_value(json_object_get(object, key));

	for (int i = 0; text && names[i]; i++)
		if (streq(text, names[i]))
			return i;
	return -1;
}

/* Returns NULL, or what is wrong. jansson has already refused any string with a NUL. */
static const char *read_object(const json_t *object, struct model_answer *a)
{
	int action = name_index(object, "action", action_names),
	    risk = name_index(object, "risk", risk_names);
	const char *keys = json_string_value(json_object_get(object, "keys"));
	const char *why = json_string_value(json_object_get(object, "why"));

	if (!json_is_object(object))
		return "its answer is not one JSON object";
	if (action < 0 || risk < 0 || !why)
		return "its answer lacks a known action, a known risk or a reason";
	if (action == ACTION_SEND && (!keys || !*keys || strlen(keys) > ANSWER_KEYS_MAX))
		return "its answer has no keys to send, or too many";
	*a = answer_missing(bytes_of(why));
	a->is_valid = true;
	a->action = (enum answer_action)action;
	a->risk = (enum risk)risk;
	if (action == ACTION_SEND)
		memcpy(a->keys, keys, strlen(keys));
	return NULL;
}

struct model_answer answer_parse(struct bytes text)
{
	struct model_answer a;

	if (text.len > ANSWER_TEXT_MAX)
		return answer_missing(bytes_of("its answer is too long"));
	text = without_fence(text);
	json_t *json = json_loadb((const char *)text.ptr, text.len, JSON_REJECT_DUPLICATES, NULL);
	const char *wrong = read_object(json, &a);
	json_decref(json);
	return wrong ? answer_missing(bytes_of(wrong)) : a;
}

bool answers_agree(const struct model_answer *a, const struct model_answer *b)
{
	return a->action == b->action && streq(a->keys, b->keys);
}

#include "padi/base/key_values.h"

#include <inttypes.h>

void key_values_add(struct strv *fields, const char *key, const char *text)
{
	if (text)
		strv_take(fields, xasprintf("%s=%s", key, text));
}

void key_values_add_int(struct strv *fields, const char *key, int64_t number)
{
	if (number)
		strv_take(fields, xasprintf("%s=%" PRId64, key, number));
}

void key_values_add_all(struct strv *fields, const char *key, const struct strv *items)
{
	for (size_t i = 0; i < items->count; i++)
		key_values_add(fields, key, items->items[i]);
}

int64_t key_values_int(const struct strv *fields, const char *key)
{
	const char *text = env_get(fields, key);

	return text ? strtoll(text, NULL, 10) : 0;
}

struct strv key_values_all(const struct strv *fields, const char *key)
{
	struct strv found = { 0 };
	size_t len = strlen(key);

	for (size_t i = 0; i < fields->count; i++)
		if (starts_with(fields->items[i], key) && fields->items[i][len] == '=')
			strv_add(&found, fields->items[i] + len + 1);
	return found;
}

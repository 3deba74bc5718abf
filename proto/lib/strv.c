#include "proto/lib/strv.h"

void strv_free(struct strv *v)
{
	for (size_t i = 0; i < v->count; i++)
		free(v->items[i]);
	free(v->items);
	*v = (struct strv){ 0 };
}

void strv_take(struct strv *v, char *text)
{
	/* Doubles whenever count is zero or a power of two. */
	if (!(v->count & (v->count - 1)))
		v->items = xrealloc(v->items, (v->count * 2 + 2) * sizeof *v->items);
	v->items[v->count++] = text;
	v->items[v->count] = NULL;
}

struct strv strv_copy(const struct strv *v)
{
	struct strv copy = { 0 };

	for (size_t i = 0; i < v->count; i++)
		strv_add(&copy, v->items[i]);
	return copy;
}

const char *strv_after(const struct strv *v, const char *text)
{
	for (size_t i = 0; i < v->count; i++)
		if (streq(v->items[i], text))
			return v->items[i + 1];
	return NULL;
}

bool strv_has(const struct strv *v, const char *text)
{
	for (size_t i = 0; i < v->count; i++)
		if (streq(v->items[i], text))
			return true;
	return false;
}

static int compare(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void strv_sort(struct strv *v)
{
	if (v->count)
		qsort(v->items, v->count, sizeof *v->items, compare);
}

bool strv_has_sorted(const struct strv *sorted, const char *text)
{
	return sorted->count &&
	       bsearch(&text, sorted->items, sorted->count, sizeof *sorted->items, compare);
}

bool strv_same(const struct strv *a, const struct strv *b)
{
	for (size_t i = 0; a->count == b->count && i < a->count; i++)
		if (!streq(a->items[i], b->items[i]))
			return false;
	return a->count == b->count;
}

void strv_add(struct strv *v, const char *text)
{
	strv_take(v, xstrdup(text));
}

void strv_add_once(struct strv *v, const char *text)
{
	if (!strv_has(v, text))
		strv_add(v, text);
}

void strv_add_all(struct strv *v, char *const *texts)
{
	for (; texts && *texts; texts++)
		strv_add(v, *texts);
}

static char **env_find(const struct strv *env, const char *name, size_t len)
{
	for (size_t i = 0; i < env->count; i++)
		if (!strncmp(env->items[i], name, len) && env->items[i][len] == '=')
			return &env->items[i];
	return NULL;
}

bool word_in(const char *word, const char *list)
{
	size_t len = strlen(word);

	while (list && *list) {
		size_t n = strcspn(list, " ");

		if (n == len && !memcmp(list, word, n))
			return true;
		list += n + (list[n] == ' ');
	}
	return false;
}

char *env_name_dup(const char *assignment)
{
	return xstrndup(assignment, strcspn(assignment, "="));
}

const char *env_get(const struct strv *env, const char *name)
{
	char **found = env_find(env, name, strlen(name));

	return found ? *found + strlen(name) + 1 : NULL;
}

void env_put(struct strv *env, const char *assignment)
{
	char **found = env_find(env, assignment, strcspn(assignment, "="));
	char *copy = xstrdup(assignment);

	if (!found) {
		strv_take(env, copy);
		return;
	}
	free(*found);
	*found = copy;
}

void env_set(struct strv *env, const char *name, const char *value)
{
	AUTO(freep) char *assignment = xasprintf("%s=%s", name, value);

	env_put(env, assignment);
}

bool env_matches(const char *assignment, const char *const *patterns)
{
	for (; *patterns; patterns++) {
		size_t len = strcspn(*patterns, "*");

		if (!strncmp(assignment, *patterns, len) &&
		    ((*patterns)[len] || assignment[len] == '='))
			return true;
	}
	return false;
}

void env_unset(struct strv *env, const char *name)
{
	AUTO(strv_free) struct strv before = *env;

	*env = (struct strv){ 0 };
	for (size_t i = 0; i < before.count; i++)
		if (!env_matches(before.items[i], WORDS(name)))
			strv_add(env, before.items[i]);
}

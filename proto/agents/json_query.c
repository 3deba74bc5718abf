#include "proto/agents/json_query.h"

#include "proto/lib/strv.h"

#define BLANKS " \t"
#define KEY_ENDS BLANKS ".[]=!~+\""

enum { DEPTH_MAX = 4 }; /* of brackets within brackets */

/* Either a key, or a filter. */
struct json_step {
	char *key;
	struct json_condition filter;
};

struct json_test {
	bool is_negated;
	char *flag; /* if set, the rest is not */
	struct json_path path;
	struct strv values;  /* for = */
	struct regex *regex; /* for ~ */
};

static bool parse_condition(const char **in, int depth, struct json_condition *out,
                            struct buf *why);

static bool fail_at(const char *at, const char *expected, struct buf *why)
{
	if (*at)
		buf_printf(why, "expected %s at \"%.20s\"", expected, at);
	else
		buf_printf(why, "expected %s at the end", expected);
	return false;
}

static struct json_step *add_step(struct json_path *path)
{
	path->steps = xgrow(path->steps, path->count, sizeof *path->steps);
	path->steps[path->count] = (struct json_step){ 0 };
	return &path->steps[path->count++];
}

static bool parse_filter(const char **in, int depth, struct json_path *out, struct buf *why)
{
	if (depth == DEPTH_MAX)
		return fail_at(*in, "fewer brackets", why);
	if ((*in)[1] && (*in)[1 + strspn(*in + 1, "-0123456789")] == ']')
		return fail_at(*in, "a condition, or an index as in content.0,", why);
	*in += 1 + strspn(*in + 1, BLANKS);
	if (!parse_condition(in, depth + 1, &add_step(out)->filter, why))
		return false;
	return *(*in)++ == ']' || fail_at(--*in, "]", why);
}

static bool parse_path(const char **in, int depth, struct json_path *out, struct buf *why)
{
	if (**in == '.' && strchr(BLANKS "]=!~", (*in)[1])) {
		++*in;
		return true;
	}
	if (starts_with(*in, "$."))
		return fail_at(*in, "a path without $.", why);
	for (;; ++*in) {
		bool is_quoted = **in == '"' && strchr(*in + 1, '"');
		size_t len = strcspn(*in += is_quoted, is_quoted ? "\"" : KEY_ENDS);

		if (!len && (**in != '[' || out->count))
			return fail_at(*in, "a key, as in message.role,", why);
		if (len)
			add_step(out)->key = xstrndup(*in, len);
		for (*in += len + is_quoted; **in == '[';)
			if (!parse_filter(in, depth, out, why))
				return false;
		if (**in != '.')
			return true;
	}
}

/* Returns NULL if there is none. The caller frees. */
static char *take_value(const char **in, int depth, struct buf *why)
{
	bool is_quoted = **in == '"';
	const char *start = *in + is_quoted;
	size_t len = strcspn(start, is_quoted ? "\"" : depth ? BLANKS "]" : BLANKS);

	if (**in == '\'' || starts_with(*in, "“")) {
		fail_at(*in, "plain double quotes, or none,", why);
		return NULL;
	}
	if (is_quoted ? !start[len] : !len || *start == '=') {
		fail_at(start + (is_quoted ? len : 0), is_quoted ? "a closing quote" : "a value",
		        why);
		return NULL;
	}
	*in = start + len + is_quoted;
	return xstrndup(start, len);
}

static bool parse_flag(const char **in, struct json_test *out, struct buf *why)
{
	size_t len = strcspn(*in + 1, KEY_ENDS);

	out->flag = xstrndup(*in + 1, len);
	if (!word_in(out->flag, JSON_QUERY_FLAGS))
		return fail_at(*in, "@turn, @tool, @background, @command, @failed or @named", why);
	*in += 1 + len;
	return true;
}

static bool parse_test(const char **in, int depth, struct json_test *out, struct buf *why)
{
	out->is_negated = **in == '!';
	*in += out->is_negated;
	if (**in == '@')
		return parse_flag(in, out, why);
	if (!parse_path(in, depth, &out->path, why))
		return false;
	bool has_not = starts_with(*in, "!=") || starts_with(*in, "!~");
	char sign = (*in)[has_not];

	if (sign != '=' && sign != '~')
		return true;
	out->is_negated ^= has_not;
	*in += has_not + 1;
	AUTO(freep) char *value = take_value(in, depth, why);

	if (value && sign == '~')
		return (out->regex = regex_new(value, REGEX_FOR_TEXT, why));
	for (char *rest = value, *one; (one = strsep(&rest, "|"));)
		strv_add(&out->values, one);
	return value;
}

static bool parse_condition(const char **in, int depth, struct json_condition *out, struct buf *why)
{
	do {
		out->tests = xgrow(out->tests, out->count, sizeof *out->tests);
		out->tests[out->count] = (struct json_test){ 0 };
		if (!parse_test(in, depth, &out->tests[out->count++], why))
			return false;
		if (!strchr(BLANKS "]", **in))
			return fail_at(*in, "a blank", why);
		*in += strspn(*in, BLANKS);
		if (**in == '=' || **in == '~' || starts_with(*in, "!=") || starts_with(*in, "!~"))
			return fail_at(*in, "no blank before the sign, as in type=user,", why);
		if (starts_with(*in, "and ") || starts_with(*in, "or ") || starts_with(*in, "&&"))
			return fail_at(*in, "only a blank between two tests, which must both hold,",
			               why);
	} while (**in && **in != ']');
	return true;
}

bool json_path_parse(const char **in, struct json_path *out, struct buf *why)
{
	if (!parse_path(in, 0, out, why))
		return false;
	*in += strspn(*in, BLANKS);
	return true;
}

bool json_condition_parse(const char **in, struct json_condition *out, struct buf *why)
{
	return parse_condition(in, 0, out, why) && (!**in || fail_at(*in, "a test", why));
}

void json_path_free(struct json_path *path)
{
	for (size_t i = 0; i < path->count; i++) {
		free(path->steps[i].key);
		json_condition_free(&path->steps[i].filter);
	}
	free(path->steps);
	*path = (struct json_path){ 0 };
}

void json_condition_free(struct json_condition *condition)
{
	for (size_t i = 0; i < condition->count; i++) {
		struct json_test *test = &condition->tests[i];

		free(test->flag);
		json_path_free(&test->path);
		strv_free(&test->values);
		regex_free(test->regex);
	}
	free(condition->tests);
	*condition = (struct json_condition){ 0 };
}

bool json_path_tests_pid(const struct json_path *path)
{
	for (const struct json_step *step = path->steps; step && step < path->steps + path->count;
	     step++)
		for (size_t i = 0; i < step->filter.count; i++)
			if (!step->filter.tests[i].is_negated &&
			    strv_has(&step->filter.tests[i].values, "{pid}"))
				return true;
	return false;
}

/* Each of these returns a new reference, or NULL. */

static json_t *filter(const struct json_condition *condition, json_t *from,
                      const struct json_query_context *context)
{
	if (!json_is_array(from))
		return json_condition_holds(condition, from, context) ? json_incref(from) : NULL;
	json_t *kept = json_array();

	for (size_t i = 0; i < json_array_size(from); i++)
		if (json_condition_holds(condition, json_array_get(from, i), context))
			json_array_append(kept, json_array_get(from, i));
	return kept;
}

static json_t *look_up(const char *key, json_t *from)
{
	if (!json_is_array(from))
		return json_incref(json_object_get(from, key));
	char *end;
	long index = strtol(key, &end, 10);

	if (!*end)
		return json_incref(json_array_get(
		        from, (size_t)index + (index < 0 ? json_array_size(from) : 0)));
	json_t *each = json_array();

	for (size_t i = 0; i < json_array_size(from); i++)
		json_array_append(each, json_object_get(json_array_get(from, i), key));
	return each;
}

json_t *json_path_get(const struct json_path *path, const json_t *from,
                      const struct json_query_context *context)
{
	json_t *value = json_incref((json_t *)from);

	for (size_t i = 0; value && i < path->count; i++) {
		const struct json_step *step = &path->steps[i];
		json_t *next = step->key ? look_up(step->key, value)
		                         : filter(&step->filter, value, context);

		json_decref(value);
		value = next;
	}
	return value;
}

static const char *part_text(const json_t *part)
{
	const json_t *text = json_is_object(part) ? json_object_get(part, "text") : part;

	return json_is_string(text) && !json_is_true(json_object_get(part, "thought"))
	               ? json_string_value(text)
	               : "";
}

char *json_query_text(const json_t *value)
{
	struct buf out = { 0 };

	if (json_is_number(value))
		buf_printf(&out, "%.17g", json_number_value(value));
	else if (json_is_boolean(value))
		buf_puts(&out, json_is_true(value) ? "true" : "false");
	else
		buf_puts(&out, part_text(value));
	for (size_t i = 0; i < json_array_size(value); i++) {
		const char *text = part_text(json_array_get(value, i));

		if (*text)
			buf_printf(&out, "%s%s", out.len ? "\n" : "", text);
	}
	return buf_str(&out);
}

char *json_path_text(const struct json_path *path, const json_t *from,
                     const struct json_query_context *context)
{
	json_auto_t *value = json_path_get(path, from, context);

	return json_query_text(value);
}

static bool is_present(const json_t *value)
{
	return json_is_true(value) || json_number_value(value) != 0 || json_string_length(value) ||
	       json_array_size(value) || json_object_size(value);
}

static bool passes(const struct json_test *test, const json_t *from,
                   const struct json_query_context *context)
{
	if (test->flag)
		return word_in(test->flag, context->flags);
	json_auto_t *value = json_path_get(&test->path, from, context);

	if (!test->regex && !test->values.count)
		return is_present(value);
	if (strv_has(&test->values, "{pid}"))
		return json_is_number(value) && json_number_value(value) == context->pid;
	AUTO(freep) char *made = json_is_string(value) ? NULL : json_query_text(value);
	const char *text = made ? made : json_string_value(value);

	return test->regex ? regex_matches(test->regex, text, context->budget)
	                   : strv_has(&test->values, text);
}

/* A pattern that was given up says neither yes nor no, so nothing holds after one. */
bool json_condition_holds(const struct json_condition *condition, const json_t *value,
                          const struct json_query_context *context)
{
	for (size_t i = 0; i < condition->count; i++)
		if (passes(&condition->tests[i], value, context) == condition->tests[i].is_negated)
			return false;
	return !context->budget->is_spent;
}

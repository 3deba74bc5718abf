#include "clients/cli/surface/input.h"

#include <errno.h>
#include <unistd.h>

#include "clients/surface/tool.h"
#include "proto/lib/fd.h"
#include "proto/lib/utf8.h"

static const char INPUT_FLAG[] = "--input";

bool input_is_positional(const struct arg *arg)
{
	static const char *const NAMES[] = { "id", "name", "repoPath", "filePath" };

	for (size_t i = 0; i < COUNT(NAMES); i++)
		if (arg->required && tool_offers(arg) && streq(arg->name, NAMES[i]))
			return true;
	return false;
}

struct flag_word {
	const struct arg *arg; /* NULL if it names no field */
	bool whole, negated;
	const char *joined; /* what follows a '=' */
};

static struct flag_word read_flag(enum verb_id tool, const char *word)
{
	size_t len = strcspn(word, "=");
	AUTO(freep) char *flag = xstrndup(word, len);
	const struct arg *negated = starts_with(flag, "--no-") ? tool_field(tool, flag + 5) : NULL;
	struct flag_word read = { .whole = streq(flag, INPUT_FLAG),
		                  .joined = word[len] ? word + len + 1 : NULL };

	read.negated = negated && negated->type == ARG_BOOL;
	if (starts_with(flag, "--"))
		read.arg = read.negated ? negated : tool_field(tool, flag + 2);
	return read;
}

bool input_flag_takes_value(enum verb_id tool, const char *flag)
{
	struct flag_word read = read_flag(tool, flag);

	return !read.joined && (read.whole || (read.arg && read.arg->type != ARG_BOOL));
}

/* Text that is no number is passed on, so that the tool's own check reports the valid range. */
static json_t *parse_integer(const char *text)
{
	const char *digits = text + (*text == '-');

	errno = 0;
	long long number = strtoll(text, NULL, 10);
	return *digits && !digits[strspn(digits, "0123456789")] && !errno ? json_integer(number)
	                                                                  : json_string(text);
}

static json_t *parse_json(const char *flag, struct bytes text, struct error *err)
{
	struct error why;
	json_t *json = json_parse(text, &why);

	if (!json)
		error_set(err, why.kind, "--%s takes JSON: %s", flag, why.message);
	return json;
}

static int set_field(json_t *input, const struct arg *arg, json_t *json, struct error *err)
{
	json_t *earlier = json_object_get(input, arg->name);

	if (arg->type == ARG_TEXTS && earlier)
		return json_array_append_new(earlier, json);
	if (!earlier)
		return json_object_set_new(input, arg->name,
		                           arg->type == ARG_TEXTS ? json_pack("[o]", json) : json);
	json_decref(json);
	return FAIL(err, ERR_BAD_ARGUMENT, "%s was given twice", arg->name);
}

static int set_text(json_t *input, const struct arg *arg, const char *text, struct error *err)
{
	if (!utf8_valid(bytes_of(text)))
		return FAIL(err, ERR_BAD_ARGUMENT, "%s must be UTF-8", arg->name);
	json_t *json = arg->type == ARG_INT   ? parse_integer(text)
	               : arg->type == ARG_MAP ? parse_json(arg->name, bytes_of(text), err)
	                                      : json_string(text);
	return json ? set_field(input, arg, json, err) : -1;
}

static int take_word(enum verb_id tool, json_t *input, const char *word, const char *kolu,
                     struct error *err)
{
	for (const struct arg *arg = verbs[tool].args; arg->name; arg++)
		if (input_is_positional(arg) && !json_object_get(input, arg->name))
			return set_text(input, arg, word, err);
	return FAIL(err, ERR_BAD_ARGUMENT,
	            "unexpected argument '%.80s'; see `%s surface %s --help`", word, kolu,
	            verbs[tool].name);
}

/* Returns how many words the flag took, or -1. */
static int take_flag(enum verb_id tool, json_t *input, char *const *words, const char **whole,
                     const char *kolu, struct error *err)
{
	struct flag_word flag = read_flag(tool, *words);
	const char *text = flag.joined ? flag.joined : words[1];

	if (!flag.arg && !flag.whole)
		return FAIL(err, ERR_UNKNOWN_FLAG, "unknown flag %.80s; see `%s surface %s --help`",
		            *words, kolu, verbs[tool].name);
	if (flag.arg && flag.arg->type == ARG_BOOL) {
		if (flag.joined)
			return FAIL(err, ERR_BAD_ARGUMENT, "give --%s or --no-%s, without a value",
			            flag.arg->name, flag.arg->name);
		return set_field(input, flag.arg, json_boolean(!flag.negated), err) < 0 ? -1 : 1;
	}
	if (!text)
		return FAIL(err, ERR_BAD_ARGUMENT, "%s needs a value", *words);
	if (flag.whole && *whole)
		return FAIL(err, ERR_BAD_ARGUMENT, "%s was given twice", INPUT_FLAG);
	if (flag.whole)
		*whole = text;
	else if (set_text(input, flag.arg, text, err) < 0)
		return -1;
	return flag.joined ? 1 : 2;
}

static json_t *read_whole(const char *given, struct error *err)
{
	AUTO(buf_free) struct buf text = { 0 };

	if (!streq(given, "-"))
		return parse_json(INPUT_FLAG + 2, bytes_of(given), err);
	int rc = fd_read_all(STDIN_FILENO, WIRE_REQUEST_MAX, &text);
	if (rc == -EFBIG)
		error_set(err, ERR_TOO_LARGE, "the input is over the limit of %d MiB",
		          WIRE_REQUEST_MAX / MIB);
	else if (rc < 0)
		error_set(err, ERR_SYSTEM, "cannot read the input: %s", strerror(-rc));
	return rc < 0 ? NULL : parse_json(INPUT_FLAG + 2, buf_bytes(&text), err);
}

json_t *input_from_words(enum verb_id tool, char *const *words, const char *kolu, struct error *err)
{
	AUTO(json_decrefp) json_t *input = json_object();
	AUTO(strv_free) struct strv bare = { 0 };
	const char *whole = NULL;
	bool flags_over = false;

	for (int taken; *words; words += taken) {
		taken = 1;
		if (flags_over || **words != '-' || !(*words)[1])
			strv_add(&bare, *words);
		else if (streq(*words, "--"))
			flags_over = true;
		else if ((taken = take_flag(tool, input, words, &whole, kolu, err)) < 0)
			return NULL;
	}
	for (size_t i = 0; i < bare.count; i++)
		if (take_word(tool, input, bare.items[i], kolu, err) < 0)
			return NULL;
	if (whole && json_object_size(input)) {
		error_set(err, ERR_BAD_ARGUMENT, "%s is the whole input: put %s into it",
		          INPUT_FLAG, json_object_iter_key(json_object_iter(input)));
		return NULL;
	}
	return whole ? read_whole(whole, err) : json_incref(input);
}

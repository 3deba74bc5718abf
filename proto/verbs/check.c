/* Looking up a verb in the table, and checking a call's rights and arguments (verbs.h). */
#include "proto/verbs/verbs.h"

#include <ctype.h>
#include <inttypes.h>

#include "proto/lib/id.h"

static bool is_named(const struct verb *verb, struct bytes name)
{
	return name.len && *name.ptr == (uint8_t)*verb->name &&
	       bytes_equal(name, bytes_of(verb->name));
}

enum verb_id verb_find(struct bytes name, enum daemon daemon)
{
	enum verb_id id = 0;

	while (id < VERBS && !(verbs[id].served_by & 1U << daemon && is_named(&verbs[id], name)))
		id++;
	return id;
}

static bool is_string(value *v)
{
	struct bytes text = value_bytes(v, NULL);

	return value_is_bytes(v) && !memchr(text.ptr, 0, text.len);
}

static bool is_blank(struct bytes text)
{
	while (text.len && isspace(*text.ptr))
		text = bytes_skip(text, 1);
	return !text.len;
}

static bool is_strings(value *v)
{
	for (size_t i = 0; i < value_count(v); i++)
		if (!is_string(value_at(v, i)))
			return false;
	return v->type == MSGPACK_OBJECT_ARRAY;
}

static int must_be(const struct arg *arg, bool is, const char *what, struct error *err)
{
	return is ? 0 : FAIL(err, ERR_BAD_ARGUMENT, "%s must be %s", arg->name, what);
}

static int check_size(const struct arg *arg, size_t size, const char *unit, struct error *err)
{
	if (size <= (uint64_t)arg->max)
		return 0;
	return FAIL(err, ERR_TOO_LARGE, "%s has %zu %s; the limit is %" PRId64, arg->name, size,
	            unit, arg->max);
}

static int check_arg(const struct arg *arg, value *v, struct error *err)
{
	struct bytes text = value_bytes(v, NULL);

	switch (arg->type) {
	case ARG_BOOL:
		return must_be(arg, v->type == MSGPACK_OBJECT_BOOLEAN, "true or false", err);
	case ARG_INT:
		if (value_is_int(v) && v->via.i64 >= arg->min && v->via.i64 <= arg->max)
			return 0;
		return FAIL(err, ERR_BAD_ARGUMENT,
		            "%s must be a whole number from %" PRId64 " to %" PRId64, arg->name,
		            arg->min, arg->max);
	case ARG_TEXT:
		if (must_be(arg, is_string(v), "a string without NUL", err) < 0)
			return -1;
		if (is_blank(text))
			return FAIL(err, ERR_BLANK_FIELD, "%s must not be blank", arg->name);
		return check_size(arg, text.len, "bytes", err);
	case ARG_BYTES:
		if (must_be(arg, value_is_bytes(v), "a string", err) < 0)
			return -1;
		return check_size(arg, text.len, "bytes", err);
	case ARG_ID:
		return must_be(arg, id_valid(text), "a whole lower-case UUID", err);
	case ARG_TEXTS:
		if (must_be(arg, is_strings(v), "a list of strings without NUL", err) < 0)
			return -1;
		return check_size(arg, value_count(v), "items", err);
	case ARG_MAP:
		return must_be(arg, v->type == MSGPACK_OBJECT_MAP, "a map", err);
	}
	abort();
}

int verb_check(enum verb_id id, unsigned rights, value *args, struct error *err,
               struct pack *details)
{
	const struct verb *verb = &verbs[id];

	if (!verb->needs || (verb->needs & ~rights))
		return FAIL(err, ERR_FORBIDDEN, "this connection may not call %s", verb->name);
	if (args && args->type != MSGPACK_OBJECT_MAP)
		return FAIL(err, ERR_BAD_ARGUMENT, "%s takes one map", verb->name);
	for (const struct arg *arg = verb->args; arg->name; arg++) {
		value *v = value_get(args, arg->name);

		if (v ? check_arg(arg, v, err) == 0 : !arg->required)
			continue;
		if (!v)
			error_set(err, ERR_BAD_ARGUMENT, "%s needs %s (%s)", verb->name, arg->name,
			          arg->help);
		pack_str(details, "field", arg->name);
		return -1;
	}
	return 0;
}

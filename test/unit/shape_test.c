#include "test/unit/unit.h"

#include "proto/verbs/shape.h"
#include "proto/verbs/verbs.h"
#include "proto/wire/json.h"

static void assert_parses(const char *notation)
{
	AUTO(shape_free) struct shape *shape = shape_new(notation);

	if (!shape)
		fail_msg("not a shape: %s", notation);
}

TEST(every_shape_in_the_table_parses_and_every_tool_has_an_example)
{
	for (const struct named_shape *named = named_shapes; named->name; named++)
		assert_parses(named->shape);
	for (const struct verb *verb = verbs; verb < verbs + VERBS; verb++) {
		assert_parses(verb->result);
		assert_true(!verb->tool || verb->example);
		for (const struct arg *arg = verb->args; arg->name; arg++)
			if (arg->shape)
				assert_parses(arg->shape);
	}
}

TEST(malformed_notation_is_refused)
{
	static const char *const BAD[] = { "",      "Nameless", "{a,}",  "{a b}",       "{a:}",
		                           "[int",  "\"a",      "int |", "| int",       "int int",
		                           "{a~?}", "[]",       "{: a}", "{a: int | {}" };

	for (size_t i = 0; i < COUNT(BAD); i++)
		assert_null(shape_new(BAD[i]));
}

static bool fits(const char *notation, const char *text)
{
	struct error err;
	AUTO(shape_free) struct shape *shape = shape_new(notation);
	AUTO(json_decrefp) json_t *json = json_parse(bytes_of(text), &err);
	msgpack_zone *zone = msgpack_zone_new(KIB);
	msgpack_object v;

	assert_non_null(json);
	assert_int_equal(json_to_value(json, zone, &v, &err), 0);
	bool does = shape_fits(shape, &v);
	msgpack_zone_free(zone);
	return does;
}

TEST(a_value_fits_only_its_shape)
{
	static const struct {
		const char *notation, *good, *bad;
	} CASES[] = {
		{ "text", "\"\"", "1" },
		{ "int", "-2.0", "2.5" },
		{ "bool", "false", "0" },
		{ "\"a\" | \"b\"", "\"b\"", "\"ab\"" },
		{ "[int | bool]", "[1, true]", "[1, null]" },
		{ "[any]", "[]", "{}" },
		{ "{a, b?: int}", "{\"a\": \"\"}", "{\"b\": 1}" },
		{ "{a~: int}", "{\"a\": null}", "{\"a\": 1, \"b\": 1}" },
		{ "{}", "{}", "[]" },
		{ "{end: Exit}", "{\"end\": {\"code\": 0}}", "{\"end\": {\"code\": \"0\"}}" },
	};

	for (size_t i = 0; i < COUNT(CASES); i++) {
		assert_true(fits(CASES[i].notation, CASES[i].good));
		assert_false(fits(CASES[i].notation, CASES[i].bad));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_shape_in_the_table_parses_and_every_tool_has_an_example),
		cmocka_unit_test(malformed_notation_is_refused),
		cmocka_unit_test(a_value_fits_only_its_shape),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "clients/surface/schema.h"

#include "clients/surface/tool.h"
#include "proto/verbs/shape.h"

static json_t *describe(const struct shape *s, bool closed);

static json_t *of_type(const char *type)
{
	return json_pack("{s:s}", "type", type);
}

static json_t *new_object(bool closed)
{
	json_t *schema = json_pack("{s:s, s:{}}", "type", "object", "properties");

	if (closed)
		json_object_set_new(schema, "additionalProperties", json_false());
	return schema;
}

static void add_property(json_t *object, const char *key, bool required, json_t *schema)
{
	json_object_set_new(json_object_get(object, "properties"), key, schema);
	if (required && !json_object_get(object, "required"))
		json_object_set_new(object, "required", json_array());
	if (required)
		json_array_append_new(json_object_get(object, "required"), json_string(key));
}

static json_t *describe_map(const struct shape *s, bool closed)
{
	json_t *schema = new_object(closed);

	for (const struct shape *part = s->parts; part; part = part->next) {
		json_t *field = describe(part, closed);

		if (part->nullable && part->kind != SHAPE_ANY)
			field = json_pack("{s:[oo]}", "anyOf", field, of_type("null"));
		add_property(schema, part->key, !part->optional, field);
	}
	return schema;
}

static json_t *describe_choice(const struct shape *s, bool closed)
{
	bool literals = shape_is_all(s, SHAPE_LITERAL);
	json_t *choices = json_array();

	for (const struct shape *part = s->parts; part; part = part->next)
		json_array_append_new(choices, literals ? json_string(part->literal)
		                                        : describe(part, closed));
	if (literals)
		return json_pack("{s:s, s:o}", "type", "string", "enum", choices);
	/* Without a type of its own, a model tends to send the object as a string. */
	return json_pack("{s:s*, s:o}", "type", shape_is_all(s, SHAPE_MAP) ? "object" : NULL,
	                 "anyOf", choices);
}

/* Input is closed to other keys. Output is not, as a newer padi may add some. */
static json_t *describe(const struct shape *s, bool closed)
{
	switch (s->kind) {
	case SHAPE_ANY:
		return json_object();
	case SHAPE_TEXT:
	case SHAPE_BYTES:
		return of_type("string");
	case SHAPE_INT:
		return of_type("integer");
	case SHAPE_BOOL:
		return of_type("boolean");
	case SHAPE_LITERAL:
		return json_pack("{s:s, s:[s]}", "type", "string", "enum", s->literal);
	case SHAPE_LIST:
		return json_pack("{s:s, s:o}", "type", "array", "items",
		                 describe(s->parts, closed));
	case SHAPE_MAP:
		return describe_map(s, closed);
	case SHAPE_CHOICE:
		return describe_choice(s, closed);
	}
	abort();
}

static json_t *describe_notation(const char *notation, bool closed)
{
	AUTO(shape_free) struct shape *shape = shape_new(notation);

	return describe(shape, closed);
}

static json_t *describe_arg(const struct arg *arg)
{
	static const char *const TYPES[] = {
		[ARG_BOOL] = "boolean", [ARG_INT] = "integer", [ARG_TEXT] = "string",
		[ARG_BYTES] = "string", [ARG_ID] = "string",   [ARG_TEXTS] = "string",
		[ARG_MAP] = "object",
	};
	json_t *schema =
	        arg->shape ? describe_notation(arg->shape, true) : of_type(TYPES[arg->type]);

	if (arg->type == ARG_INT)
		json_object_set_new(schema, "minimum", json_integer(arg->min));
	if (arg->type == ARG_INT && arg->max < INT32_MAX)
		json_object_set_new(schema, "maximum", json_integer(arg->max));
	return arg->type == ARG_TEXTS ? json_pack("{s:s, s:o}", "type", "array", "items", schema)
	                              : schema;
}

json_t *schema_of_input(enum verb_id tool)
{
	json_t *schema = new_object(true);

	for (const struct arg *arg = verbs[tool].args; arg->name; arg++) {
		if (!tool_offers(arg))
			continue;
		json_t *field = describe_arg(arg);
		json_object_set_new(field, "description", json_string(arg->help));
		add_property(schema, arg->name, arg->required, field);
	}
	return schema;
}

json_t *schema_of(const char *notation)
{
	return describe_notation(notation, false);
}

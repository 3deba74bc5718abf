#include "proto/verbs/shape.h"

#include <ctype.h>

#include "proto/verbs/verbs.h"

enum { DEPTH_MAX = 32 }; /* also ends the recursion of a named shape that contains itself */

static struct shape *parse(const char **at, unsigned depth);

void shape_free(struct shape **s)
{
	while (*s) {
		struct shape *first = *s;

		*s = first->next;
		shape_free(&first->parts);
		free(first->literal);
		free(first->key);
		free(first);
	}
}

static struct shape *shape_of(enum shape_kind kind)
{
	struct shape *s = xcalloc(1, sizeof *s);

	s->kind = kind;
	return s;
}

/* Returns s, or frees it and returns NULL. */
static struct shape *keep_if(bool good, struct shape *s)
{
	if (!good)
		shape_free(&s);
	return s;
}

static bool take(const char **at, char wanted)
{
	*at += strspn(*at, " ");
	if (**at != wanted)
		return false;
	++*at;
	return true;
}

static char *take_word(const char **at)
{
	const char *start = *at += strspn(*at, " ");

	while (isalnum((unsigned char)**at) || **at == '_')
		++*at;
	return xstrndup(start, (size_t)(*at - start));
}

static struct shape *parse_whole(const char *notation, unsigned depth)
{
	struct shape *s = parse(&notation, depth);

	return keep_if(!notation[strspn(notation, " ")], s);
}

static struct shape *parse_word(const char **at, unsigned depth)
{
	static const char *const WORDS[] = { "any", "text", "bytes", "int", "bool" }; /* by kind */
	AUTO(freep) char *word = take_word(at);

	for (enum shape_kind kind = 0; kind < COUNT(WORDS); kind++)
		if (streq(word, WORDS[kind]))
			return shape_of(kind);
	const struct named_shape *named = named_shapes;
	while (named->name && !streq(word, named->name))
		named++;
	struct shape *s = named->name ? parse_whole(named->shape, depth) : NULL;
	if (s)
		s->name = named->name;
	return s;
}

static struct shape *parse_field(const char **at, unsigned depth)
{
	AUTO(freep) char *key = take_word(at);
	bool optional = take(at, '?'), nullable = take(at, '~');
	struct shape *s = !*key ? NULL : take(at, ':') ? parse(at, depth) : shape_of(SHAPE_TEXT);

	if (s) {
		s->key = xstrdup(key);
		s->optional = optional;
		s->nullable = nullable;
	}
	return s;
}

static struct shape *parse_map(const char **at, unsigned depth)
{
	struct shape *map = shape_of(SHAPE_MAP), **end = &map->parts;

	if (take(at, '}'))
		return map;
	while ((*end = parse_field(at, depth)) && take(at, ','))
		end = &(*end)->next;
	return keep_if(*end && take(at, '}'), map);
}

static struct shape *parse_alternative(const char **at, unsigned depth)
{
	struct shape *s;

	if (take(at, '{'))
		return parse_map(at, depth);
	if (take(at, '[')) {
		s = shape_of(SHAPE_LIST);
		s->parts = parse(at, depth);
		return keep_if(s->parts && take(at, ']'), s);
	}
	if (!take(at, '"'))
		return parse_word(at, depth);
	size_t len = strcspn(*at, "\"");
	s = shape_of(SHAPE_LITERAL);
	s->literal = xstrndup(*at, len);
	*at += len;
	return keep_if(take(at, '"'), s);
}

static struct shape *parse(const char **at, unsigned depth)
{
	struct shape *first = ++depth > DEPTH_MAX ? NULL : parse_alternative(at, depth);
	struct shape *last = first;

	while (last && take(at, '|'))
		last = last->next = parse_alternative(at, depth);
	if (last == first)
		return first;
	struct shape *choice = shape_of(SHAPE_CHOICE);
	choice->parts = first;
	return keep_if(last, choice);
}

struct shape *shape_new(const char *notation)
{
	return parse_whole(notation, 0);
}

bool shape_is_all(const struct shape *s, enum shape_kind kind)
{
	if (s->kind != SHAPE_CHOICE)
		return s->kind == kind;
	for (const struct shape *part = s->parts; part; part = part->next)
		if (part->kind != kind)
			return false;
	return true;
}

const struct shape *shape_part(const struct shape *s, const char *key)
{
	const struct shape *part = s->kind == SHAPE_MAP ? s->parts : NULL;

	while (part && !streq(part->key, key))
		part = part->next;
	return part;
}

static bool map_fits(const struct shape *s, value *v)
{
	for (uint32_t i = 0; i < v->via.map.size; i++) {
		AUTO(freep) char *key = value_strdup(&v->via.map.ptr[i].key, NULL);

		if (!key || !shape_part(s, key))
			return false;
	}
	for (const struct shape *part = s->parts; part; part = part->next) {
		value *field = value_get(v, part->key);

		if (field ? !shape_fits(part, field) : !part->optional && !part->nullable)
			return false;
	}
	return true;
}

bool shape_fits(const struct shape *s, value *v)
{
	switch (s->kind) {
	case SHAPE_ANY:
		return true;
	case SHAPE_TEXT:
	case SHAPE_BYTES:
		return value_is_bytes(v);
	case SHAPE_INT:
		return value_is_int(v);
	case SHAPE_BOOL:
		return v->type == MSGPACK_OBJECT_BOOLEAN;
	case SHAPE_LITERAL:
		return value_is_bytes(v) && value_is(v, NULL, s->literal);
	case SHAPE_LIST:
		for (size_t i = 0; i < value_count(v); i++)
			if (!shape_fits(s->parts, value_at(v, i)))
				return false;
		return v->type == MSGPACK_OBJECT_ARRAY;
	case SHAPE_MAP:
		return v->type == MSGPACK_OBJECT_MAP && map_fits(s, v);
	case SHAPE_CHOICE:
		for (const struct shape *part = s->parts; part; part = part->next)
			if (shape_fits(part, v))
				return true;
		return false;
	}
	abort();
}

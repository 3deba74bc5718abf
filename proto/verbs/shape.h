/* shape.h: the notation in which the verb table describes values (see verbs.h), as a tree. */
#pragma once
#include "proto/lib/error.h"
#include "proto/wire/value.h"

enum shape_kind {
	SHAPE_ANY,
	SHAPE_TEXT,
	SHAPE_BYTES,
	SHAPE_INT,
	SHAPE_BOOL,
	SHAPE_LITERAL,
	SHAPE_LIST,   /* its one part is the item */
	SHAPE_MAP,    /* its parts have keys */
	SHAPE_CHOICE, /* its parts are the alternatives */
};

struct shape {
	enum shape_kind kind;
	const char *name; /* if the notation gave it as a name from rows/shapes.h, else NULL */
	char *literal;
	struct shape *parts, *next;
	/* These are set when this shape is a field of a map. */
	char *key;
	bool optional, nullable;
};

/* Parse the notation, expanding named shapes. Returns NULL if it is malformed. */
struct shape *shape_new(const char *notation);
/* Serves AUTO(shape_free). */
void shape_free(struct shape **s);

/* Whether every alternative of a choice, or else the shape itself, is of that kind. */
bool shape_is_all(const struct shape *s, enum shape_kind kind);
/* NULL unless s is a map with that key. */
const struct shape *shape_part(const struct shape *s, const char *key);
/* Whether v has the shape. Unlike on the wire, a key that the shape lacks is a mismatch. */
bool shape_fits(const struct shape *s, value *v);

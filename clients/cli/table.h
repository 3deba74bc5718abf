/* table.h: text in aligned columns. */
#pragma once
#include "proto/lib/buf.h"

struct table {
	size_t columns;
	struct buf cells; /* each ended by a newline */
};

/* headings ends in NULL. */
struct table table_new(const char *const *headings);
void table_free(struct table *t);
/* Add the next cell, row by row. Control characters become spaces, and an empty cell a dash. */
void table_add(struct table *t, struct bytes text);
void table_print(const struct table *t);

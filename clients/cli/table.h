/* table.h: text in aligned columns. Set columns, and zero the rest. */
#pragma once
#include "proto/lib/buf.h"

struct table {
	size_t columns;
	struct buf cells; /* each ended by a newline */
};

void table_free(struct table *t);
/* The next cell, row by row. Control characters become spaces, and an empty cell a dash. */
void table_add(struct table *t, struct bytes text);
void table_format(const struct table *t, struct buf *out);

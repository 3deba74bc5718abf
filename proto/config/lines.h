/* lines.h: INI text as people type it, taken apart into settings. It knows no keys. */
#pragma once
#include "proto/lib/base.h"

/* The strings are borrowed. Section and name are in lower case, with '_' for '-' and for a space.
 * The value has lost its comment and its quotes. name is NULL if the line is not understood, and
 * value is then the whole line. */
struct config_line {
	int number;
	const char *section, *name, *value;
};

typedef void config_line_fn(void *context, const struct config_line *line);

/* text holds no NUL. Blank lines, comments and section headings are not reported. */
void config_lines(struct bytes text, config_line_fn *each, void *context);

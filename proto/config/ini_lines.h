/* ini_lines.h: split INI text into settings, with inih. This file knows no keys. */
#pragma once
#include "proto/lib/base.h"

/* The strings are borrowed. */
struct ini_line {
	int number;
	const char *section, *name; /* in lower case, with '_' for '-' */
	const char *value;          /* without its comment and its quotes */
	/* If set, it says what is wrong with the line, and value is the whole line. */
	const char *problem;
	const char *uncut_value; /* without its quotes, but with anything that looks like a comment
	                            after an unquoted value */
};

typedef void ini_line_fn(void *context, const struct ini_line *line);

/* text holds no NUL. Blank lines, comments and section headings are not reported. */
void ini_lines_parse(struct bytes text, ini_line_fn *each, void *context);

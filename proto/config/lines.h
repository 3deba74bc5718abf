/* lines.h: split INI text into settings, with inih. This file knows no keys. */
#pragma once
#include "proto/lib/base.h"

/* The strings are borrowed. */
struct config_line {
	int number;
	const char *section, *name; /* in lower case, with '_' for '-' */
	const char *value;          /* without its comment and its quotes */
	/* If set, it says what is wrong with the line, and value is the whole line. */
	const char *problem;
};

typedef void config_line_fn(void *context, const struct config_line *line);

/* text holds no NUL. Blank lines, comments and section headings are not reported. */
void config_lines(struct bytes text, config_line_fn *each, void *context);

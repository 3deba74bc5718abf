/* input_filter.h: give a program only the input that it has asked for.
 *
 * A window with a control key always has pastes marked, so as to know them. And just after a switch
 * it may still report the mouse and the focus for the terminal that it showed before. */
#pragma once
#include "clients/cli/viewer/modes.h"
#include "proto/keys/tokenizer.h"

/* Set the first field, and zero the rest. */
struct input_filter {
	bool follows_switch;
	struct tokenizer tokenizer;
	bool strips_paste;
};

/* Append in to out, without the reports and paste markers that those modes do not ask for. */
void input_filter_run(struct input_filter *f, const struct modes *program, struct bytes in,
                      struct buf *out);

/* output_text.h: the prompt and the reply of a turn that has no transcript, from its output. */
#pragma once
#include "padi/log/source.h"
#include "padi/turns/turn.h"

/* Blocks. The reply is the end of the turn's output, as plain lines. With needs_prompt, the prompt
 * is the line that was echoed before it. */
void output_text_fill(struct log_source *source, bool needs_prompt, struct turn *turn);

/* format.h: tmux's formats: #{variable}, #{option}, #{?variable,then,else} and the likes of #S. */
#pragma once
#include "clients/tmux/tree.h"

/* Append the format, expanded for that pane. Unlike tmux, it fails at a name that it does not know,
 * also in a branch that is not taken. With pane NULL the variables are empty, so a format can be
 * checked before anything is changed. */
int format_expand(const char *format, struct node *pane, struct buf *out, struct error *err);

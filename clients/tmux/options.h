/* options.h: the options that the stand-in knows. Only remain-on-exit and default-shell have an
 * effect. The others are about tmux's own drawing and input, and are only stored and shown. */
#pragma once
#include "clients/tmux/tree.h"

struct tmux_option {
	const char *name;
	enum level level;    /* the lowest at which it can be set */
	const char *initial; /* NULL for the user's shell */
	const char *choices; /* words, each with a space around it; NULL for any text */
};

/* NULL if it is not known. */
const struct tmux_option *option_find(const char *name);
/* The value of a known option at that node, which may have inherited it. n may be NULL. */
const char *option_value(const struct node *n, const char *name);
bool option_is_switch(const struct tmux_option *option);
int option_set(struct node *n, const struct tmux_option *option, const char *text,
               struct error *err);

#include "clients/tmux/options.h"

#include <unistd.h>

static const char SWITCH[] = " off on ";

static const struct tmux_option OPTIONS[] = {
	{ "allow-passthrough", LEVEL_PANE, "off", SWITCH },
	{ "default-shell", LEVEL_SESSION, NULL, NULL },
	{ "focus-events", LEVEL_SERVER, "off", SWITCH },
	{ "history-limit", LEVEL_SESSION, "2000", NULL },
	{ "mouse", LEVEL_SESSION, "off", SWITCH },
	{ "pane-active-border-style", LEVEL_WINDOW,
	  "#{?pane_in_mode,fg=yellow,#{?synchronize-panes,fg=red,fg=green}}", NULL },
	{ "pane-border-format", LEVEL_PANE,
	  "#{?pane_active,#[reverse],}#{pane_index}#[default] \"#{pane_title}\"", NULL },
	{ "pane-border-status", LEVEL_WINDOW, "off", " off top bottom " },
	{ "pane-border-style", LEVEL_WINDOW, "default", NULL },
	{ "remain-on-exit", LEVEL_PANE, "off", " off on failed " },
	{ "status", LEVEL_SESSION, "on", " off on 2 3 4 5 " },
	{ "status-position", LEVEL_SESSION, "bottom", " top bottom " },
	{ "window-active-style", LEVEL_PANE, "default", NULL },
	{ "window-style", LEVEL_PANE, "default", NULL },
};

const struct tmux_option *option_find(const char *name)
{
	for (size_t i = 0; i < COUNT(OPTIONS); i++)
		if (streq(OPTIONS[i].name, name))
			return &OPTIONS[i];
	return NULL;
}

const char *option_value(const struct node *n, const char *name)
{
	const char *initial = option_find(name)->initial, *shell = getenv("SHELL");

	for (; n; n = n->parent)
		if (env_get(&n->options, name))
			return env_get(&n->options, name);
	return initial ? initial : shell && *shell == '/' ? shell : "/bin/sh";
}

bool option_is_switch(const struct tmux_option *option)
{
	return option->choices == SWITCH;
}

int option_set(struct node *n, const struct tmux_option *option, const char *text,
               struct error *err)
{
	AUTO(freep) char *word = xasprintf(" %s ", text);

	if (option->choices && (strchr(text, ' ') || !strstr(option->choices, word)))
		return FAIL(err, ERR_USAGE, "%s value: %s",
		            option_is_switch(option) ? "bad" : "unknown", text);
	if (streq(option->name, "history-limit") && (!*text || text[strspn(text, "0123456789")]))
		return FAIL(err, ERR_USAGE, "value is invalid: %s", text);
	if (streq(option->name, "default-shell") && (*text != '/' || access(text, X_OK) < 0))
		return FAIL(err, ERR_USAGE, "not a suitable shell: %s", text);
	env_set(&n->options, option->name, text);
	return 0;
}

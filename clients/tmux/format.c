#include "clients/tmux/format.h"

#include <inttypes.h>
#include <limits.h>
#include <time.h>
#include <unistd.h>

#include "clients/tmux/options.h"
#include "proto/wire/value.h"

enum { DEPTH_MAX = 32 };

static const struct {
	char letter;
	const char *name;
} SHORT_NAMES[] = {
	{ 'D', "pane_id" },     { 'F', "window_flags" }, { 'I', "window_index" },
	{ 'P', "pane_index" },  { 'S', "session_name" }, { 'T', "pane_title" },
	{ 'W', "window_name" },
};

struct number_variable {
	const char *name;
	int64_t number;
};

static bool add_number(const char *name, const struct number_variable *variables, struct buf *out)
{
	for (; variables->name; variables++) {
		if (streq(variables->name, name)) {
			buf_printf(out, "%" PRId64, variables->number);
			return true;
		}
	}
	return false;
}

static void add_value(value *map, const char *key, struct buf *out)
{
	buf_add(out, value_bytes(map, key).ptr, value_bytes(map, key).len);
}

/* Each add_*_variable returns false if there is no variable of that name. */
static bool add_session_variable(const char *name, struct node *session, struct buf *out)
{
	int64_t viewers = 0;
	char date[32];

	for (const struct node *n = session; n; n = node_walk(session, n))
		viewers += value_int(n->record.body, "viewers", 0);
	const struct number_variable numbers[] = {
		{ "session_attached", viewers },
		{ "session_created", session->created },
		{ "session_windows", node_count_children(session) },
		{ 0 },
	};

	if (streq(name, "session_id"))
		buf_printf(out, "$%" PRId64, session->id);
	else if (streq(name, "session_name"))
		buf_puts(out, session->name ? session->name : "");
	else if (streq(name, "t:session_created") && ctime_r(&(time_t){ session->created }, date))
		buf_add(out, date, strcspn(date, "\n"));
	else
		return add_number(name, numbers, out);
	return true;
}

/* A star for the active window, and a dash for the one that was active before it. */
static const char *window_flags(const struct node *window)
{
	int later = 0;

	CHILDREN_FOREACH(other, window->parent)
		later += other->selected > window->selected;
	return !window->selected || later > 1 ? "" : later ? "-" : "*";
}

static bool add_window_variable(const char *name, struct node *window, struct buf *out)
{
	AUTO(freep) char *window_name = node_window_name(window);
	const struct number_variable numbers[] = {
		{ "window_active", node_is_active(window) },
		{ "window_index", node_index(window) },
		{ "window_panes", node_count_children(window) },
		{ "window_width", window->parent->cols },
		{ "window_height", window->parent->rows },
		{ 0 },
	};

	if (streq(name, "window_id"))
		buf_printf(out, "@%" PRId64, window->id);
	else if (streq(name, "window_name"))
		buf_puts(out, window_name);
	else if (streq(name, "window_flags"))
		buf_puts(out, window_flags(window));
	else
		return add_number(name, numbers, out);
	return true;
}

static void add_title(const struct node *pane, struct buf *out)
{
	value *foreground = value_get(pane->record.body, "foreground");
	char host[HOST_NAME_MAX + 1] = "";

	if (pane->name)
		buf_puts(out, pane->name);
	else if (value_bytes(foreground, "title").len)
		add_value(foreground, "title", out);
	else if (gethostname(host, sizeof host - 1) == 0)
		buf_puts(out, host);
}

static bool add_pane_variable(const char *name, struct node *pane, struct buf *out)
{
	value *record = pane->record.body, *status = value_get(value_get(record, "exit"), "code");
	const struct number_variable numbers[] = {
		{ "pane_active", node_is_active(pane) },
		{ "pane_dead", node_is_dead(pane) },
		{ "pane_index", node_index(pane) },
		{ "pane_pid", value_int(record, "pid", 0) },
		{ "pane_width", value_int(record, "cols", 0) },
		{ "pane_height", value_int(record, "rows", 0) },
		{ "pane_left", 0 }, /* each pane has a whole screen */
		{ "pane_top", 0 },
		{ 0 },
	};

	if (streq(name, "pane_id"))
		buf_printf(out, "%%%" PRId64, pane->id);
	else if (streq(name, "pane_title"))
		add_title(pane, out);
	else if (streq(name, "pane_current_path"))
		add_value(record, "cwd", out);
	else if (streq(name, "pane_current_command"))
		add_value(value_get(record, "foreground"), "name", out);
	else if (streq(name, "pane_dead_status") && status)
		buf_printf(out, "%" PRId64, value_int(status, NULL, 0));
	else
		return streq(name, "pane_dead_status") || add_number(name, numbers, out);
	return true;
}

static bool add_known(const char *name, struct node *pane, struct buf *out)
{
	const struct tmux_option *option = option_find(name);

	if (option && option_is_switch(option))
		buf_puts(out, streq(option_value(pane, name), "on") ? "1" : "0");
	else if (option)
		buf_puts(out, option_value(pane, name));
	/* tmux too leaves these three empty for a caller that is not attached. */
	return option || streq(name, "client_termtype") || streq(name, "client_control_mode") ||
	       streq(name, "window_bigger") || add_pane_variable(name, pane, out) ||
	       add_window_variable(name, pane->parent, out) ||
	       add_session_variable(name, pane->parent->parent, out);
}

static int add_named(const char *name, struct node *pane, struct buf *out, struct error *err)
{
	/* Without a pane, the name is looked up in an empty one, and the value is dropped. */
	struct node session = { .level = LEVEL_SESSION };
	struct node window = { .level = LEVEL_WINDOW, .parent = &session };
	struct node empty = { .level = LEVEL_PANE, .parent = &window };
	AUTO(buf_free) struct buf dropped = { 0 };

	session.first_child = &window;
	window.first_child = &empty;
	if (!add_known(name, pane ? pane : &empty, pane ? out : &dropped))
		return FAIL(err, ERR_USAGE,
		            "kolu's tmux stand-in does not know the format #{%.200s}", name);
	return 0;
}

/* The length of text up to the first `end` that is neither escaped nor inside a #{...}. */
static size_t span_until(const char *text, char end)
{
	size_t at = 0;

	for (int depth = 0; text[at] && (depth || text[at] != end); at++) {
		if (text[at] == '#' && text[at + 1] && strchr("{},#", text[at + 1]))
			depth += text[++at] == '{';
		else if (text[at] == '}' && depth)
			depth--;
	}
	return at;
}

static int expand(const char *format, struct node *pane, int depth, struct buf *out,
                  struct error *err);

/* text is "CONDITION,THEN,ELSE". */
static int add_conditional(char *text, struct node *pane, int depth, struct buf *out,
                           struct error *err)
{
	AUTO(buf_free) struct buf condition = { 0 }, dropped = { 0 };
	char *first = text + span_until(text, ',');
	char *second = *first ? first + 1 + span_until(first + 1, ',') : first;

	if (!*second)
		return FAIL(err, ERR_USAGE, "the format #{?%.200s} needs two commas", text);
	*first++ = *second++ = 0;
	if ((strchr(text, '#') ? expand(text, pane, depth, &condition, err)
	                       : add_named(text, pane, &condition, err)) < 0)
		return -1;
	bool is_true = condition.len && !streq(buf_str(&condition), "0");

	if (expand(first, pane, depth, is_true ? out : &dropped, err) < 0)
		return -1;
	return expand(second, pane, depth, is_true ? &dropped : out, err);
}

/* *format is at a '#', and is moved past what that begins. */
static int add_replacement(const char **format, struct node *pane, int depth, struct buf *out,
                           struct error *err)
{
	const char *at = *format;

	*format += at[1] ? 2 : 1;
	if (at[1] == '{') {
		size_t len = span_until(*format, '}');
		AUTO(freep) char *inside = xstrndup(*format, len);

		if (!(*format)[len])
			return FAIL(err, ERR_USAGE, "the format %.200s lacks a }", at);
		*format += len + 1;
		return *inside == '?' ? add_conditional(inside + 1, pane, depth + 1, out, err)
		                      : add_named(inside, pane, out, err);
	}
	for (size_t i = 0; i < COUNT(SHORT_NAMES); i++)
		if (SHORT_NAMES[i].letter == at[1])
			return add_named(SHORT_NAMES[i].name, pane, out, err);
	if (at[1] && strchr("(Hh", at[1]))
		return FAIL(err, ERR_USAGE, "kolu's tmux stand-in does not know the format %.2s",
		            at);
	if (at[1] && strchr("#,}", at[1]))
		at++;
	buf_add(out, at, (size_t)(*format - at));
	return 0;
}

static int expand(const char *format, struct node *pane, int depth, struct buf *out,
                  struct error *err)
{
	if (depth > DEPTH_MAX)
		return FAIL(err, ERR_USAGE, "the format is nested too deeply");
	while (*format) {
		if (*format != '#')
			buf_byte(out, (uint8_t)*format++);
		else if (add_replacement(&format, pane, depth, out, err) < 0)
			return -1;
	}
	return 0;
}

int format_expand(const char *format, struct node *pane, struct buf *out, struct error *err)
{
	return expand(format, pane, 0, out, err);
}

/* The commands that only print. */
#include "clients/common/output.h"
#include "clients/tmux/options.h"
#include "clients/tmux/request.h"

/* tmux's own lines, without the layout of a window and the size of a pane's history. */
#define SESSION_LINE                                                                               \
	"#{session_name}: #{session_windows} windows (created #{t:session_created})"               \
	"#{?session_attached, (attached),}"
#define WINDOW_LINE                                                                                \
	"#{window_index}: #{window_name}#{window_flags} (#{window_panes} panes) "                  \
	"[#{window_width}x#{window_height}] "
#define PANE_LINE                                                                                  \
	"#{pane_index}: [#{pane_width}x#{pane_height}] #{pane_id}#{?pane_active, (active),}"       \
	"#{?pane_dead, (dead),}"

static int list(const struct tmux_request *r, struct node *top, enum level level,
                const char *usual_format, struct error *err)
{
	for (struct node *n = top; n; n = node_walk(top, n))
		if (n->level == level && request_print(r, usual_format, n, err) < 0)
			return -1;
	return 0;
}

/* Finding the target is all that it does. */
int tmux_has_session(struct tmux_request *r UNUSED, struct error *err UNUSED)
{
	return 0;
}

int tmux_list_sessions(struct tmux_request *r, struct error *err)
{
	return list(r, r->server->root, LEVEL_SESSION, SESSION_LINE, err);
}

int tmux_list_windows(struct tmux_request *r, struct error *err)
{
	if (r->flags['a'])
		return list(r, r->server->root, LEVEL_WINDOW, "#{session_name}:" WINDOW_LINE, err);
	return list(r, r->target, LEVEL_WINDOW,
	            WINDOW_LINE "#{window_id}#{?window_active, (active),}", err);
}

int tmux_list_panes(struct tmux_request *r, struct error *err)
{
	if (r->flags['a'])
		return list(r, r->server->root, LEVEL_PANE,
		            "#{session_name}:#{window_index}." PANE_LINE, err);
	if (r->flags['s'])
		return list(r, r->target->parent, LEVEL_PANE, "#{window_index}." PANE_LINE, err);
	return list(r, r->target, LEVEL_PANE, PANE_LINE, err);
}

int tmux_display_message(struct tmux_request *r, struct error *err)
{
	if (!r->flags['p'] || !r->flags['F'] == !r->words.count)
		return FAIL(
		        err, ERR_USAGE,
		        "display-message needs -p and one format, as kolu's tmux stand-in has no "
		        "status line");
	return request_print(r, r->words.count ? r->words.items[0] : NULL, r->target, err);
}

/* In quotes if tmux would not read it back as one word. */
static void add_quoted(const char *text, struct buf *out)
{
	bool is_quoted = strpbrk(text, " #';${}%\"");

	buf_puts(out, !*text ? "''" : is_quoted ? "\"" : "");
	for (; *text; text++)
		buf_printf(out, "%s%c", strchr("\"$\\", *text) ? "\\" : "", *text);
	buf_puts(out, is_quoted ? "\"" : "");
}

int tmux_show_options(struct tmux_request *r, struct error *err)
{
	const char *name = r->words.items[0];
	const struct tmux_option *option = request_option(r, err);
	AUTO(buf_free) struct buf line = { 0 };

	if (!option)
		return -1;
	const struct node *holder = request_option_holder(r, option);
	bool is_inherited = holder->parent && !env_get(&holder->options, name);

	if (is_inherited && !r->flags['A'])
		return 0;
	if (r->flags['v']) {
		buf_puts(&line, option_value(holder, name));
	} else {
		buf_printf(&line, "%s%s ", name, is_inherited ? "*" : "");
		add_quoted(option_value(holder, name), &line);
	}
	buf_byte(&line, '\n');
	output_write(buf_bytes(&line));
	return 0;
}

#include "clients/tmux/request.h"

#include <unistd.h>

#include "clients/common/output.h"
#include "clients/tmux/format.h"
#include "clients/tmux/options.h"
#include "clients/tmux/target.h"

int request_print(const struct tmux_request *r, const char *usual_format, struct node *n,
                  struct error *err)
{
	AUTO(buf_free) struct buf line = { 0 };

	if (format_expand(r->flags['F'] ? r->flags['F'] : usual_format,
	                  node_at_level(n, LEVEL_PANE), &line, err) < 0)
		return -1;
	buf_byte(&line, '\n');
	output_write(buf_bytes(&line));
	return 0;
}

int request_expand(const struct tmux_request *r, char flag, char **out, struct error *err)
{
	const char *format = r->flags[(int)flag];
	AUTO(buf_free) struct buf text = { 0 };

	if (format && format_expand(format, node_at_level(r->target, LEVEL_PANE), &text, err) < 0)
		return -1;
	*out = format ? xstrdup(buf_str(&text)) : NULL;
	return 0;
}

int request_size(const struct tmux_request *r, char flag, int64_t whole, int64_t *out,
                 struct error *err)
{
	const char *text = r->flags[(int)flag];

	if (!text)
		return 0;
	size_t len = strlen(text);
	bool is_percentage = len && text[len - 1] == '%';
	AUTO(freep) char *digits = xstrndup(text, len - is_percentage);
	int64_t number = target_number(digits);

	if (number < 1)
		return FAIL(err, ERR_USAGE, "%s invalid",
		            flag == 'x'   ? "width"
		            : flag == 'y' ? "height"
		                          : "lines");
	*out = is_percentage ? whole * number / 100 : number;
	return 0;
}

const struct tmux_option *request_option(const struct tmux_request *r, struct error *err)
{
	const struct tmux_option *option = option_find(r->words.items[0]);

	if (!option)
		error_set(err, ERR_USAGE, "kolu's tmux stand-in does not know the option %.200s",
		          r->words.items[0]);
	return option;
}

struct node *request_option_holder(const struct tmux_request *r, const struct tmux_option *option)
{
	return node_at_level(r->target, r->flags['p'] && option->level == LEVEL_PANE ? LEVEL_PANE
	                                : r->flags['g']                              ? LEVEL_SERVER
	                                                : MIN(option->level, LEVEL_WINDOW));
}

int request_check_tty(struct error *err)
{
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return FAIL(err, ERR_USAGE, "open terminal failed: not a terminal");
	return 0;
}

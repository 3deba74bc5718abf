/* The commands that change or end what exists. */
#include "clients/tmux/options.h"
#include "clients/tmux/pane.h"
#include "clients/tmux/request.h"

/* As in tmux, to give a title does not select the pane. */
int tmux_select_pane(struct tmux_request *r, struct error *err)
{
	AUTO(freep) char *title = NULL;

	if (request_expand(r, 'T', &title, err) < 0)
		return -1;
	if (!title) {
		node_select(r->target);
	} else if (!streq_ptr(title, r->target->name)) {
		node_set_name(r->target, title);
		if (pane_rename(r->server, r->target, err) < 0)
			return -1;
	}
	return tmux_server_save(r->server, err);
}

/* Each pane has a whole screen, so the layout is only checked. */
int tmux_select_layout(struct tmux_request *r, struct error *err)
{
	const char *const *known = WORDS("even-horizontal", "even-vertical", "main-horizontal",
	                                 "main-vertical", "tiled");

	for (; *known; known++)
		if (!r->words.count || streq(*known, r->words.items[0]))
			return 0;
	return FAIL(err, ERR_USAGE, "invalid layout: %.200s", r->words.items[0]);
}

int tmux_resize_pane(struct tmux_request *r, struct error *err)
{
	const struct node *session = node_at_level(r->target, LEVEL_SESSION);
	int64_t cols = value_int(r->target->record.body, "cols", session->cols);
	int64_t rows = value_int(r->target->record.body, "rows", session->rows);
	AUTO(pack_free) struct pack args = { 0 };

	if (request_size(r, 'x', session->cols, &cols, err) < 0 ||
	    request_size(r, 'y', session->rows, &rows, err) < 0)
		return -1;
	if (node_is_dead(r->target))
		return 0;
	pack_str(&args, "id", r->target->terminal);
	pack_int(&args, "cols", cols);
	pack_int(&args, "rows", rows);
	return rpc_call(&r->server->padi, VERB_RESIZE, &args, RPC_ANSWER_MS, NULL, err);
}

int tmux_set_option(struct tmux_request *r, struct error *err)
{
	const struct tmux_option *option = request_option(r, err);

	if (!option)
		return -1;
	struct node *holder = request_option_holder(r, option);

	if (r->flags['u'])
		env_unset(&holder->options, option->name);
	else if (r->words.count < 2)
		return FAIL(err, ERR_USAGE, "empty value");
	else if (option_set(holder, option, r->words.items[1], err) < 0)
		return -1;
	return tmux_server_save(r->server, err);
}

/* A leader that is being hung up has little time to end its panes, so none waits for another. */
int tmux_kill(struct tmux_request *r, struct error *err)
{
	tmux_server_unlock(r->server);
	return pane_kill_all(r->server, r->target ? r->target : r->server->root, err);
}

/* attach-session becomes `kolu attach` of the active pane. */
#include "clients/tmux/request.h"
#include "proto/endpoint/launch.h"

int tmux_attach_session(struct tmux_request *r, struct error *err)
{
	AUTO(strv_free) struct strv argv = { 0 };

	if (request_check_tty(err) < 0)
		return -1;
	strv_add(&argv, "kolu");
	strv_add(&argv, "attach");
	strv_add(&argv, node_at_level(r->target, LEVEL_PANE)->terminal);
	if (r->flags['r'])
		strv_add(&argv, "--read-only");
	return launch_exec(argv.items[0], argv.items, err);
}

#include "clients/cli/attach/attach.h"

#include <unistd.h>

#include "clients/cli/attach/session.h"
#include "clients/cli/seen.h"
#include "clients/common/output.h"
#include "proto/config/config.h"
#include "proto/lib/id.h"

enum { SWITCH_MS = 2000 };

int attach_check(const struct invocation *in, struct error *err)
{
	const char *escape = flag_value(in, "escape");

	if (escape && !chord_parse_control_key(escape, &(struct chord){ 0 }))
		return FAIL(err, ERR_USAGE, "--escape cannot be '%.40s'; it takes %s", escape,
		            CHORD_CONTROL_KEYS);
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return FAIL(err, ERR_USAGE,
		            "attach needs a terminal on stdin and stdout; scripts use send and "
		            "snapshot");
	return 0;
}

/* Ask the kaval of the terminal that we run in. Returns whether a window has taken the request. */
static bool switch_outer_window(struct invocation *in, const char *inside, const char *id)
{
	struct endpoint here,
	        *endpoint = endpoint_sees_caller(&in->endpoint) ? &in->endpoint : &here;
	AUTO(message_free) struct message reply = { 0 };
	AUTO(pack_free) struct pack args = { 0 };
	struct error ignored;

	if (endpoint_choose(NULL, NULL, NULL, &here, &ignored) < 0)
		return false;
	AUTO(rpc_close)
	struct rpc_client kaval = rpc_new_passive(endpoint, DAEMON_KAVAL, SWITCH_MS);

	pack_str(&args, "id", inside);
	pack_int(&args, "session", getsid(0));
	pack_str(&args, "to", id);
	pack_str(&args, "host", in->endpoint.remote.host);
	pack_bool(&args, "readOnly", flag_value(in, "read-only"));
	return rpc_call(&kaval, VERB_VIEW_SWITCH, &args, SWITCH_MS, &reply, &ignored) == 0 &&
	       value_bool(reply.body, "switched");
}

static struct session_options read_options(const struct invocation *in, char **first_problem)
{
	AUTO(config_free) struct config config = { 0 };

	config_load(&config);
	for (size_t i = 0; i < config.problems.count; i++)
		output_complaint("%s", config.problems.items[i]);
	*first_problem = config.problems.count ? xstrdup(config.problems.items[0]) : NULL;
	struct session_options options = {
		.read_only = flag_value(in, "read-only"),
		.control_key = config.values[CONFIG_ATTACH_KEY].chord,
		.notifies = config.values[CONFIG_NOTIFY_WINDOW].on,
	};

	if (flag_value(in, "escape"))
		chord_parse_control_key(flag_value(in, "escape"), &options.control_key);
	return options;
}

int attach_show(struct invocation *in, const char *reference, struct error *err)
{
	const char *inside = getenv("KAVAL_TERMINAL_ID");
	AUTO(message_free) struct message terminal = { 0 };

	if ((reference ? rpc_call_on(&in->padi, VERB_GET, reference, &terminal, err)
	               : rpc_open(&in->padi, err)) < 0)
		return -1;
	AUTO(freep) char *id = reference ? xstrdup(result_id(terminal.body)) : NULL;

	if (id && streq_ptr(inside, id))
		return FAIL(err, ERR_USAGE,
		            "this is terminal %.8s: it cannot be attached to itself", id);
	/* The outer window's fleet view can act on terminals, so a read-only one is shown here. */
	bool can_switch =
	        id ? value_is(terminal.body, "state", "active") : !flag_value(in, "read-only");

	if (inside && can_switch && switch_outer_window(in, inside, id))
		return 0;
	AUTO(freep) char *problem = NULL;
	struct session_options options = read_options(in, &problem);

	/* The terminal is shown even if this cannot be saved. */
	if (!options.read_only && value_get(terminal.body, "attention"))
		seen_mark(&in->padi, id, err);
	struct session *session = session_open(in, &options, err);

	if (!session)
		return -1;
	int status =
	        session_run(session, &(struct session_start){ .id = id, .notice = problem }, err);

	session_close(session);
	return status;
}

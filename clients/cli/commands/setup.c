/* `kolu setup`. Each step returns the number of changes that it made, or -1. */
#include <stdio.h>
#include <unistd.h>

#include "clients/cli/daemons.h"
#include "clients/cli/setup/startup.h"
#include "clients/cli/setup/survive_logout.h"
#include "clients/cli/setup/systemctl.h"
#include "clients/cli/setup/unit_files.h"
#include "clients/common/output.h"
#include "proto/lib/process.h"

static int enable(const char *unit, struct error *err)
{
	if (systemctl_is(unit, "LoadState", "not-found"))
		return FAIL(
		        err, ERR_MANAGER,
		        "systemd looks for units in another folder; give XDG_CONFIG_HOME the value "
		        "that `systemctl --user show-environment` has for it");
	if (systemctl_is(unit, "UnitFileState", "enabled"))
		return 0;
	if (systemctl_run(WORDS("enable", unit), err) < 0)
		return -1;
	output_progress("enabled %s", unit);
	return 1;
}

static int start_service(const char *service, struct error *err)
{
	if (systemctl_is(service, "ActiveState", "active"))
		return 0;
	if (systemctl_run(WORDS("start", service), err) < 0)
		return -1;
	if (!systemctl_is(service, "ActiveState", "active"))
		return FAIL(err, ERR_MANAGER, "%s did not start; see `systemctl --user status %s`",
		            service, service);
	return 1;
}

static int start(const struct root *root, enum daemon daemon, struct error *err)
{
	const char *service = units_service(daemon);
	pid_t former = root_holder(root, daemon);
	int started = start_service(service, err);

	if (started <= 0)
		return started;
	if (former)
		output_progress("started %s in place of %s %d", service, daemon_name(daemon),
		                former);
	else
		output_progress("started %s", service);
	return 1;
}

static int move_terminals(struct invocation *in, struct error *err)
{
	AUTO(buf_free) struct buf exposed = { 0 };
	int moved = logout_find_exposed(in, true, &exposed, err);

	if (moved > 0)
		output_progress("moved %d running terminal%s into %s", moved, moved == 1 ? "" : "s",
		                units_service(DAEMON_KEEPER));
	if (exposed.len)
		output_progress("warning: these terminals could not be moved out of the login that "
		                "started them, so its logout may still end them: %s",
		                buf_str(&exposed));
	return moved;
}

/* Add a step's changes to *total. False if it failed. */
static bool add_changes(int *total, int changes)
{
	*total += changes;
	return changes >= 0;
}

static int install_web(struct error *err)
{
	int changes = start_service(UNITS_WEB, err);

	if (changes < 0) {
		/* Otherwise systemd retries for ever. */
		systemctl_run(WORDS("stop", UNITS_WEB), &(struct error){ 0 });
		return -1;
	}
	if (changes)
		output_progress("started " UNITS_WEB
		                "; on its machine, `kolu web url` prints its address");
	return add_changes(&changes, enable(UNITS_WEB, err)) ? changes : -1;
}

static int install_units(struct invocation *in, struct root *root, struct error *err)
{
	AUTO(freep) char *version = systemctl_show(NULL, "Version", err);
	AUTO(freep) char *linger = logout_linger_remedy();
	int changes = 0;

	if (!version)
		return FAIL(err, ERR_NO_MANAGER,
		            "no units were installed, as this login reaches no systemd user "
		            "manager. kolu works without: its verbs start the daemons");
	root_close(root);
	if (root_open(in->endpoint.state_root, true, root, err) < 0 ||
	    !add_changes(&changes, unit_files_sync(root, err)) ||
	    systemctl_run(WORDS("daemon-reload"), err) < 0 ||
	    !add_changes(&changes, enable(UNITS_TARGET, err)) ||
	    !add_changes(&changes, start(root, DAEMON_KEEPER, err)) ||
	    !add_changes(&changes, start(root, DAEMON_PADI, err)) ||
	    systemctl_run(WORDS("start", UNITS_TARGET), err) < 0 ||
	    !add_changes(&changes, move_terminals(in, err)) ||
	    (flag_value(in, "web") && !add_changes(&changes, install_web(err))))
		return -1;
	if (linger)
		output_progress("warning: lingering is off, so your last logout ends every "
		                "terminal. Run: %s",
		                linger);
	return changes;
}

static bool confirm(const char *path)
{
	char answer[80] = "";

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return false;
	dprintf(STDOUT_FILENO, "Add it to %s now? [y/N] ", path);
	return read(STDIN_FILENO, answer, sizeof answer - 1) > 0 && (*answer | 0x20) == 'y';
}

static int propose_startup_line(const struct invocation *in, struct error *err)
{
	enum shell shell = shell_named(getenv("SHELL"));

	if (flag_value(in, "no-shell-init"))
		return 0;
	if (shell == SHELLS) {
		output_progress(
		        "agents are not made durable by default: that needs bash, zsh or fish as "
		        "$SHELL");
		return 0;
	}
	if (startup_state(shell) != STARTUP_ABSENT)
		return startup_update(shell, true, err);
	AUTO(freep) char *path = startup_path(shell), *line = startup_line(shell);
	if (flag_value(in, "shell-init") || !path)
		return startup_add(shell, err);
	output_progress("To make coding agents outlive their window by default, this goes in %s:",
	                path);
	output_progress("  %s", line);
	return confirm(path) ? startup_add(shell, err) : 0;
}

static int install(struct invocation *in, struct root *root, struct error *err)
{
	int units = install_units(in, root, err);
	struct error later;

	if (units < 0 && err->kind != ERR_NO_MANAGER)
		return -1;
	int line = propose_startup_line(in, units < 0 ? &later : err);
	return units < 0 || line < 0 ? -1 : units + line;
}

static bool is_stopped(const char *unit)
{
	return systemctl_is(unit, "ActiveState", "inactive") ||
	       systemctl_is(unit, "ActiveState", "failed");
}

/* A unit whose file has been uninstalled runs on with systemd's defaults, and stopping it would
 * signal every process in it. */
static int check_stop_is_safe(const struct endpoint *e, const char *service, struct error *err)
{
	if (systemctl_is(service, "KillMode", "process") || is_stopped(service))
		return 0;
	return FAIL(err, ERR_MANAGER,
	            "nothing was changed: stopping %s could end terminals, as its file is gone or "
	            "its KillMode is not process. `%s setup` puts a missing file back",
	            service, endpoint_kolu(e));
}

/* Stop the units before removing their files, as the KillMode in those protects the shells. */
static int stop_units(const struct endpoint *e, struct error *err)
{
	static const char *const UNITS[] = { UNITS_WEB, "padi.service", "kaval.service",
		                             UNITS_TARGET };
	int changes = 0;

	if (check_stop_is_safe(e, units_service(DAEMON_KEEPER), err) < 0 ||
	    check_stop_is_safe(e, units_service(DAEMON_PADI), err) < 0)
		return -1;
	for (size_t i = 0; i < COUNT(UNITS); i++) {
		if (!systemctl_is(UNITS[i], "UnitFileState", "enabled"))
			continue;
		if (systemctl_run(WORDS("disable", UNITS[i]), err) < 0)
			return -1;
		output_progress("disabled %s", UNITS[i]);
		changes++;
	}
	for (size_t i = 0; i < COUNT(UNITS); i++) {
		if (is_stopped(UNITS[i]))
			continue;
		if (systemctl_run(WORDS("stop", UNITS[i]), err) < 0)
			return -1;
		output_progress("stopped %s", UNITS[i]);
		changes++;
	}
	return changes;
}

/* Without a manager, disabling the target only means removing its link. */
static int unlink_target(void)
{
	AUTO(freep) char *link = units_path(UNITS_ENABLED);

	if (!link || unlink(link) < 0)
		return 0;
	output_progress("removed %s", link);
	return 1;
}

static bool is_a_service(const struct root *root, enum daemon daemon)
{
	AUTO(strv_free) struct strv env = { 0 };

	process_read_strings(root_holder(root, (int)daemon), "environ", 16 * (size_t)MIB, &env);
	return env_get(&env, "NOTIFY_SOCKET");
}

static int undo(struct invocation *in, const struct root *root, struct error *err)
{
	struct error why;
	AUTO(freep) char *manager = systemctl_show(NULL, "Version", &why);
	int changes = 0;

	/* A manager that we cannot reach may still be running the services. */
	if (!manager && (is_a_service(root, DAEMON_KEEPER) || is_a_service(root, DAEMON_PADI)))
		return FAIL(err, ERR_MANAGER,
		            "nothing was changed: systemd runs the daemons, but %.800s. Run this "
		            "from a login by ssh or at a console",
		            why.message);
	if (!add_changes(&changes, manager ? stop_units(&in->endpoint, err) : unlink_target()) ||
	    !add_changes(&changes, unit_files_sync(NULL, err)) ||
	    (manager && systemctl_run(WORDS("daemon-reload"), err) < 0))
		return -1;
	if (changes && root_holder(root, DAEMON_KAVAL) && !root_holder(root, DAEMON_KEEPER)) {
		if (rpc_call(&in->padi, VERB_LIST, NULL, RPC_ANSWER_MS, NULL, err) < 0)
			return -1;
		output_progress(
		        "started the daemons without systemd; any running terminals carry on");
	}
	for (enum shell shell = 0; shell < SHELLS; shell++)
		if (!add_changes(&changes, startup_update(shell, false, err)))
			return -1;
	return changes;
}

static int run(struct invocation *in, struct error *err)
{
	bool undoing = flag_value(in, "undo");

	if (undoing + !!flag_value(in, "shell-init") + !!flag_value(in, "no-shell-init") > 1)
		return FAIL(err, ERR_USAGE,
		            "give at most one of --undo, --shell-init and --no-shell-init");
	if (undoing && flag_value(in, "web"))
		return FAIL(err, ERR_USAGE,
		            "--undo reverses it all. To end only the page: systemctl --user "
		            "disable --now kolu-web");
	if (in->endpoint.socket)
		return FAIL(err, ERR_USAGE,
		            "setup takes no socket: the units serve the default state root");
	struct root *root = daemons_root(in, err);
	if (!root)
		return -1;
	if (!root_is_default(root) && !units_are_for(root))
		return FAIL(
		        err, ERR_USAGE,
		        "the units serve only the default state root, and %.800s is another; drop "
		        "--state-root and unset KOLU_PADI_STATE_DIR",
		        root->path);
	int changes = undoing ? undo(in, root, err) : install(in, root, err);
	if (changes == 0)
		output_progress("nothing was changed");
	return changes < 0 ? -1 : 0;
}

COMMAND(setup, GROUP_DAEMONS, 40) = {
	.summary = "Run the daemons as systemd user services",
	.details = "Installs and enables the units, takes over the daemons and terminals that are\n"
	           "running, and offers the line that makes agents durable by default. It says "
	           "what it\nchanges, ends no terminal, and can be run again.",
	.example = "kolu setup --shell-init",
	.flags = FLAGS({ "undo", NULL, "reverse it all; terminals carry on", false },
	               { "web", NULL, "also run `kolu web` as a service", false },
	               { "shell-init", NULL, "add the start-up line without asking", false },
	               { "no-shell-init", NULL, "do not offer it", false }),
	.runs_on_host = true,
	.run = run,
};

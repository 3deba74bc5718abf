#include <stdio.h>
#include <unistd.h>

#include "clients/cli/daemons.h"
#include "clients/cli/setup/logout.h"
#include "clients/cli/setup/startup.h"
#include "clients/cli/setup/tell.h"
#include "clients/cli/setup/unit_files.h"
#include "clients/common/arguments.h"
#include "proto/endpoint/units.h"
#include "proto/lib/clock.h"

/* The steps below return the number of changes that they made, or -1. */

static int systemctl(const char *const *words, struct error *err)
{
	return units_ask("systemctl", words, clock_now_ms() + MANAGER_ANSWER_MS, NULL, err);
}

static bool is(const char *unit, const char *property, const char *wanted)
{
	struct error ignored;
	AUTO(freep) char *found = manager_property(unit, property, &ignored);

	return found && streq(found, wanted);
}

static int enable(const char *unit, struct error *err)
{
	if (is(unit, "LoadState", "not-found"))
		return FAIL(
		        err, ERR_MANAGER,
		        "systemd looks for units in another folder; give XDG_CONFIG_HOME the value "
		        "that `systemctl --user show-environment` has for it");
	if (is(unit, "UnitFileState", "enabled"))
		return 0;
	if (systemctl(WORDS("enable", unit), err) < 0)
		return -1;
	tell("enabled %s", unit);
	return 1;
}

static int start_service(const char *service, struct error *err)
{
	if (is(service, "ActiveState", "active"))
		return 0;
	if (systemctl(WORDS("start", service), err) < 0)
		return -1;
	if (!is(service, "ActiveState", "active"))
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
		tell("started %s in place of %s %d", service, daemon_name(daemon), former);
	else
		tell("started %s", service);
	return 1;
}

static int rescue_terminals(struct invocation *in, struct error *err)
{
	AUTO(buf_free) struct buf exposed = { 0 };
	int moved = logout_find_exposed(in, true, &exposed, err);

	if (moved > 0)
		tell("moved %d running terminal%s into %s", moved, moved == 1 ? "" : "s",
		     units_service(DAEMON_KEEPER));
	if (exposed.len)
		tell("warning: these terminals could not be moved out of the login that started "
		     "them, "
		     "so its logout may still end them: %s",
		     buf_str(&exposed));
	return moved;
}

/* Add a step's changes to *total. False if it failed. */
static bool counted(int *total, int changes)
{
	*total += changes;
	return changes >= 0;
}

static int install_web(struct error *err)
{
	int changes = start_service(UNITS_WEB, err);

	if (changes < 0) {
		systemctl(WORDS("stop", UNITS_WEB),
		          &(struct error){ 0 }); /* or it tries for ever */
		return -1;
	}
	if (changes)
		tell("started " UNITS_WEB "; on its machine, `kolu web url` prints its address");
	return counted(&changes, enable(UNITS_WEB, err)) ? changes : -1;
}

static int install_units(struct invocation *in, struct root *root, struct error *err)
{
	AUTO(freep) char *version = manager_property(NULL, "Version", err);
	AUTO(freep) char *linger = logout_linger_remedy();
	int changes = 0;

	if (!version)
		return FAIL(err, ERR_NO_MANAGER,
		            "no units were installed, as this login reaches no systemd user "
		            "manager. kolu "
		            "works without: its verbs start the daemons");
	root_close(root);
	if (root_open(in->endpoint.state_root, true, root, err) < 0 ||
	    !counted(&changes, unit_files_install(root, err)) ||
	    systemctl(WORDS("daemon-reload"), err) < 0 ||
	    !counted(&changes, enable(UNITS_TARGET, err)) ||
	    !counted(&changes, start(root, DAEMON_KEEPER, err)) ||
	    !counted(&changes, start(root, DAEMON_PADI, err)) ||
	    systemctl(WORDS("start", UNITS_TARGET), err) < 0 ||
	    !counted(&changes, rescue_terminals(in, err)) ||
	    (flag_value(in, "web") && !counted(&changes, install_web(err))))
		return -1;
	if (linger)
		tell("warning: lingering is off, so your last logout ends every terminal. Run: %s",
		     linger);
	return changes;
}

static bool agrees(const char *path)
{
	char answer[80] = "";

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return false;
	dprintf(STDOUT_FILENO, "Add it to %s now? [y/N] ", path);
	return read(STDIN_FILENO, answer, sizeof answer - 1) > 0 && (*answer | 0x20) == 'y';
}

static int offer_startup_line(const struct invocation *in, struct error *err)
{
	enum shell shell = shell_named(getenv("SHELL"));

	if (flag_value(in, "no-shell-init"))
		return 0;
	if (shell == SHELLS) {
		tell("agents are not made durable by default: that needs bash, zsh or fish as "
		     "$SHELL");
		return 0;
	}
	if (startup_state(shell) != STARTUP_ABSENT)
		return startup_renew(shell, err);
	AUTO(freep) char *path = startup_path(shell), *line = startup_line(shell);
	if (flag_value(in, "shell-init") || !path)
		return startup_add(shell, err);
	tell("To make coding agents outlive their window by default, this goes in %s:", path);
	tell("  %s", line);
	return agrees(path) ? startup_add(shell, err) : 0;
}

static int install(struct invocation *in, struct root *root, struct error *err)
{
	int units = install_units(in, root, err);
	struct error later;

	if (units < 0 && err->kind != ERR_NO_MANAGER)
		return -1;
	int line = offer_startup_line(in, units < 0 ? &later : err);
	return units < 0 || line < 0 ? -1 : units + line;
}

/* A unit whose file has been uninstalled runs on with systemd's defaults, and stopping it would
 * signal every process in it. */
static int check_stop_spares_shells(const char *service, struct error *err)
{
	if (is(service, "KillMode", "process") || is(service, "ActiveState", "inactive") ||
	    is(service, "ActiveState", "failed"))
		return 0;
	return FAIL(err, ERR_MANAGER,
	            "nothing was changed: stopping %s could end terminals, as its file is gone or "
	            "its KillMode is not process. `kolu setup` puts a missing file back",
	            service);
}

/* Disabled and stopped while the files are there, as it is they that spare the shells. */
static int retire_units(struct error *err)
{
	static const char *const UNITS[] = { UNITS_WEB, "padi.service", "kaval.service",
		                             UNITS_TARGET };
	int changes = 0;

	if (check_stop_spares_shells(units_service(DAEMON_KEEPER), err) < 0 ||
	    check_stop_spares_shells(units_service(DAEMON_PADI), err) < 0)
		return -1;
	for (size_t i = 0; i < COUNT(UNITS); i++) {
		if (!is(UNITS[i], "UnitFileState", "enabled"))
			continue;
		if (systemctl(WORDS("disable", UNITS[i]), err) < 0)
			return -1;
		tell("disabled %s", UNITS[i]);
		changes++;
	}
	for (size_t i = 0; i < COUNT(UNITS); i++) {
		if (is(UNITS[i], "ActiveState", "inactive") ||
		    is(UNITS[i], "ActiveState", "failed"))
			continue;
		if (systemctl(WORDS("stop", UNITS[i]), err) < 0)
			return -1;
		tell("stopped %s", UNITS[i]);
		changes++;
	}
	return changes;
}

/* With no manager to ask, the link that enables the target is all there is to it. */
static int unlink_target(void)
{
	AUTO(freep) char *link = units_path(UNITS_ENABLED);

	if (!link || unlink(link) < 0)
		return 0;
	tell("removed %s", link);
	return 1;
}

static bool is_a_service(const struct root *root, enum daemon daemon)
{
	AUTO(strv_free) struct strv env = { 0 };

	daemons_environment(root_holder(root, (int)daemon), &env);
	return env_get(&env, "NOTIFY_SOCKET");
}

static int undo(struct invocation *in, const struct root *root, struct error *err)
{
	struct error why;
	AUTO(freep) char *manager = manager_property(NULL, "Version", &why);
	int changes = 0;

	/* A manager that we cannot reach may still be running the services. */
	if (!manager && (is_a_service(root, DAEMON_KEEPER) || is_a_service(root, DAEMON_PADI)))
		return FAIL(err, ERR_MANAGER,
		            "nothing was changed: systemd runs the daemons, but %.800s. Run this "
		            "from a login by ssh or at a console",
		            why.message);
	if (!counted(&changes, manager ? retire_units(err) : unlink_target()) ||
	    !counted(&changes, unit_files_remove(err)) ||
	    (manager && systemctl(WORDS("daemon-reload"), err) < 0))
		return -1;
	if (changes && root_holder(root, DAEMON_KAVAL) && !root_holder(root, DAEMON_KEEPER)) {
		if (link_call(&in->padi, VERB_LIST, NULL, LINK_ANSWER_MS, NULL, err) < 0)
			return -1;
		tell("started the daemons without systemd; any running terminals carry on");
	}
	for (enum shell shell = 0; shell < SHELLS; shell++)
		if (!counted(&changes, startup_remove(shell, err)))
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
		tell("nothing was changed");
	return changes < 0 ? -1 : 0;
}

COMMAND(setup) = {
	.name = "setup",
	.order = { GROUP_DAEMONS, 40 },
	.summary = "Run the daemons as systemd user services",
	.details = "Installs and enables the units, takes over the daemons and terminals that are\n"
	           "running, and offers the line that makes agents durable by default. It says "
	           "what it\n"
	           "changes, ends no terminal, and can be run again.",
	.example = "kolu setup --shell-init",
	.flags = FLAGS({ "undo", NULL, "reverse it all; terminals carry on", false },
	               { "web", NULL, "also run `kolu web` as a service", false },
	               { "shell-init", NULL, "add the start-up line without asking", false },
	               { "no-shell-init", NULL, "do not offer it", false }),
	.runs_on_host = true,
	.run = run,
};

/* Doctor's checks of kolu's own programs and services. */
#include <sys/stat.h>

#include "clients/cli/doctor/checks.h"
#include "clients/cli/setup/survive_logout.h"
#include "clients/cli/setup/systemctl.h"
#include "clients/cli/setup/unit_files.h"
#include "proto/endpoint/launch.h"
#include "proto/lib/build.h"

void check_builds(struct findings *f, const struct daemon_state states[static DAEMONS])
{
	bool ok = true, running = false;

	for (enum daemon d = 0; d < DAEMONS; d++) {
		char on_disk[BUILD_SIZE];
		struct error err;

		running |= states[d].pid != 0;
		if (daemons_build_on_disk(d, on_disk, &err) < 0)
			finding(f, "builds", SEVERITY_PROBLEM, "install or build kolu again", "%s",
			        err.message);
		else if (!streq(on_disk, build_id))
			finding(f, "builds", SEVERITY_PROBLEM, "install or build kolu again",
			        "%s on disk is build %s, and this kolu is %s", daemon_program(d),
			        on_disk, build_id);
		else if (*states[d].build && !streq(states[d].build, on_disk))
			finding(f, "builds", SEVERITY_NOTE, "kolu upgrade",
			        "%s runs build %s, and %s is on disk", daemon_name(d),
			        states[d].build, on_disk);
		else
			continue;
		ok = false;
	}
	if (ok)
		FINDING_OK(f, "builds", "%s is in %s%s", build_id, launch_directory(),
		           running ? ", and is what runs" : "");
}

void check_sockets(struct findings *f, const struct root *root,
                   const struct daemon_state states[static DAEMONS])
{
	int before = f->problems;
	AUTO(freep) char *saved = root_describe_old_folder(root);
	AUTO(freep) char *elsewhere = saved ? endpoint_add_host(f->endpoint, saved) : NULL;
	struct stat st;

	if (elsewhere)
		finding(f, "sockets", SEVERITY_NOTE, "none, if that is another machine's", "%s",
		        elsewhere);
	if (!root_is_served(root)) {
		FINDING_OK(f, "sockets", "no daemon is running; the next verb starts them");
		return;
	}
	for (enum daemon d = 0; d < DAEMONS; d++) {
		AUTO(freep) char *socket = root_socket_path(root, d);

		if (!states[d].pid)
			finding(f, "sockets", SEVERITY_PROBLEM, "kolu ls, which starts it",
			        "%s is not running, though another daemon is", daemon_name(d));
		else if (!*states[d].build)
			finding(f, "sockets", SEVERITY_PROBLEM,
			        "kolu upgrade, which waits until it is replaced",
			        "%s does not answer on %s", daemon_name(d),
			        socket ? socket : "its socket");
	}
	if (root->sockets && stat(root->sockets, &st) == 0 && (st.st_mode & 077))
		finding(f, "sockets", SEVERITY_PROBLEM, "chmod 700 that folder",
		        "other users can enter %s", root->sockets);
	if (f->problems == before)
		FINDING_OK(f, "sockets", "all three daemons answer in %s", root->sockets);
}

static bool is_main_process(enum daemon daemon, pid_t pid)
{
	struct error ignored;
	AUTO(freep) char *main_pid = systemctl_show(units_service(daemon), "MainPID", &ignored);

	return !pid || (main_pid && strtol(main_pid, NULL, 10) == pid);
}

static void check_units(struct findings *f, const struct daemon_state states[static DAEMONS])
{
	const char *outdated = unit_files_outdated();

	if (!is_main_process(DAEMON_KEEPER, states[DAEMON_KEEPER].pid) ||
	    !is_main_process(DAEMON_PADI, states[DAEMON_PADI].pid))
		finding(f, "units", SEVERITY_PROBLEM, "kolu setup",
		        "they are installed, but the daemons run outside them");
	else if (outdated)
		finding(f, "units", SEVERITY_NOTE, "kolu setup",
		        "%s is from another version, or starts other programs than those beside "
		        "this kolu",
		        outdated);
	else if (systemctl_is(units_service(DAEMON_KEEPER), "NeedDaemonReload", "yes") ||
	         systemctl_is(units_service(DAEMON_PADI), "NeedDaemonReload", "yes"))
		finding(f, "units", SEVERITY_NOTE, "systemctl --user daemon-reload",
		        "they have changed on disk since systemd read them");
	else
		FINDING_OK(f, "units", "systemd runs the daemons");
}

static void check_logout(struct findings *f, struct invocation *in, bool padi_answers)
{
	AUTO(freep) char *linger = logout_linger_remedy();
	AUTO(buf_free) struct buf exposed = { 0 };
	struct error ignored;

	if (linger)
		finding(f, "linger", SEVERITY_PROBLEM, linger,
		        "it is off, so your last logout ends every terminal");
	else
		FINDING_OK(f, "linger", "it is on");
	if (padi_answers && logout_find_exposed(in, false, &exposed, &ignored) >= 0 && exposed.len)
		finding(f, "logout", SEVERITY_PROBLEM,
		        "kolu setup; start anew any that it cannot move",
		        "these terminals are still part of a login, whose logout may end them: %s",
		        buf_str(&exposed));
}

static void check_logs(struct findings *f, const struct root *root, pid_t padi)
{
	AUTO(freep) char *path = xasprintf("/proc/%d/fd/2", padi);
	struct stat st;

	if (padi > 0 && stat(path, &st) == 0 && S_ISSOCK(st.st_mode))
		FINDING_OK(f, "logs", "journalctl --user -u padi -u kaval");
	else
		FINDING_OK(f, "logs", "%s/*.log", root->machine);
}

void check_services(struct findings *f, struct invocation *in,
                    const struct daemon_state states[static DAEMONS])
{
	const struct root *root = &in->endpoint.root;
	struct error err;
	AUTO(freep) char *manager = systemctl_show(NULL, "Version", &err);

	if (units_are_installed(root) && !manager) {
		AUTO(freep)
		char *remedy = xasprintf("log in through ssh or a console, or: %s setup --undo",
		                         endpoint_kolu(f->endpoint));

		finding(f, "units", SEVERITY_PROBLEM, remedy, "they are installed, but %s",
		        err.message);
	} else if (units_are_installed(root)) {
		check_units(f, states);
		check_logout(f, in, *states[DAEMON_PADI].build);
	} else if (!manager) {
		FINDING_OK(f, "units",
		           "there is no systemd user manager, so verbs start the daemons");
	} else if (!root_is_default(root)) {
		FINDING_OK(f, "units",
		           "they do not serve this state root, so verbs start its daemons");
	} else {
		AUTO(freep) char *linger = logout_linger_remedy();

		finding(f, "units", SEVERITY_NOTE, "kolu setup",
		        "they are not installed, so a logout may end every terminal");
		if (linger)
			finding(f, "linger", SEVERITY_NOTE, linger,
			        "it is off, and the units need it");
	}
	check_logs(f, root, states[DAEMON_PADI].pid);
}

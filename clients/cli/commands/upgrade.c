/* `kolu upgrade` replaces kaval, the keeper and padi in turn (docs/architecture.md). */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clients/cli/daemons.h"
#include "clients/cli/setup/systemctl.h"
#include "clients/cli/setup/unit_files.h"
#include "clients/common/output.h"
#include "proto/endpoint/launch.h"
#include "proto/endpoint/probe.h"
#include "proto/keeper/packet.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"

enum { UPGRADE_MS = 30000, PROBE_MS = 500, POLL_MS = 10 };

static int replace_by_keeper(struct endpoint *endpoint, enum keeper_type type, struct error *err)
{
	int64_t deadline_ms = clock_now_ms() + UPGRADE_MS;
	struct keeper_packet packet = keeper_packet(type, launch_directory());
	AUTO(closep)
	int fd = endpoint_connect(endpoint, DAEMON_KEEPER, START_NEVER, deadline_ms, err);

	if (fd < 0)
		return -1;
	int rc = keeper_send(fd, &packet, NULL, 0);
	if (rc == 0)
		rc = keeper_await(fd, KEEPER_RESULT, deadline_ms, &packet);
	if (rc == -EPIPE && type == KEEPER_UPGRADE_SELF)
		return 0;
	if (rc < 0)
		return FAIL(err, ERR_UPGRADE, "the keeper did not answer: %s", strerror(-rc));
	return packet.error ? FAIL(err, ERR_UPGRADE, "%.900s", packet.text) : 0;
}

static int replace_padi(struct rpc_client *padi, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };

	pack_exact(&args, "directory", launch_directory());
	if (rpc_open(padi, err) < 0 ||
	    rpc_call_once(padi, VERB_UPGRADE, &args, clock_now_ms() + UPGRADE_MS, NULL, err) < 0)
		return -1;
	/* The old padi stops listening before it hangs up, so we then reach the new one. */
	while (fd_await(padi->fd, POLLIN, clock_now_ms() + UPGRADE_MS) == 0 &&
	       rpc_read(padi) != -EPIPE)
		continue;
	rpc_close(padi);
	return rpc_open(padi, err);
}

/* Terminals find kolu by this symlink, which breaks if kolu is moved. A new padi remakes it. */
static bool is_kolu_symlink_broken(const struct root *root)
{
	AUTO(freep) char *link = xasprintf("%s/bin/kolu", root->machine);

	return access(link, X_OK) < 0;
}

static int replace(struct invocation *in, enum daemon daemon, const char *wanted, struct pack *json,
                   struct error *err)
{
	struct daemon_state before = daemons_ask(&in->endpoint, daemon, DAEMONS_ANSWER_MS);
	const char *name = daemon_name(daemon);
	struct error why;

	if (streq(before.build, wanted) && !flag_value(in, "force") &&
	    !(daemon == DAEMON_PADI && is_kolu_symlink_broken(&in->endpoint.root)))
		return 0;
	int rc = daemon == DAEMON_PADI ? replace_padi(&in->padi, &why)
	         : daemon == DAEMON_KAVAL
	                 ? replace_by_keeper(&in->endpoint, KEEPER_UPGRADE_WORKER, &why)
	                 : replace_by_keeper(&in->endpoint, KEEPER_UPGRADE_SELF, &why);
	struct daemon_state after =
	        daemons_ask(&in->endpoint, daemon, rc == 0 ? UPGRADE_MS : DAEMONS_ANSWER_MS);
	if (rc == 0 && !streq(after.build, wanted))
		rc = FAIL(&why, ERR_UPGRADE, "the new build failed as it took over");
	if (rc < 0)
		return FAIL(err, ERR_UPGRADE, "%s was not upgraded: %s%s%s%s", name, why.message,
		            *after.build ? ". Build " : "", after.build,
		            *after.build ? " serves on" : "");
	pack_str(json, NULL, name);
	output_trailer(in, "%s: %s → %s", name, *before.build ? before.build : "no answer", wanted);
	return 1;
}

/* Otherwise the next restart would go back to the build that the units name. */
static void refresh_units(const struct invocation *in, const struct root *root)
{
	struct error err;
	int changes = units_are_installed(root) ? unit_files_refresh(&err) : 0;

	if (changes > 0 && units_run("systemctl", WORDS("daemon-reload"),
	                             clock_now_ms() + UPGRADE_MS, NULL, &err) == 0)
		output_trailer(in, "the units now start the programs in %s", launch_directory());
	else if (changes)
		output_complaint("the units were not brought up to date: %s", err.message);
}

static bool runs_file(const char *pid, const struct stat *file)
{
	AUTO(freep) char *path = xasprintf("/proc/%s/exe", pid);
	struct stat running;

	return stat(path, &running) == 0 && running.st_dev == file->st_dev &&
	       running.st_ino == file->st_ino;
}

/* kolu-web holds no terminal, and open pages reconnect, so it is simply restarted. */
static int replace_web(const struct invocation *in, const struct root *root, struct pack *json,
                       struct error *err)
{
	AUTO(freep) char *program = xasprintf("%s/kolu-web", launch_directory());
	struct stat wanted;
	struct error why;

	if (!units_are_installed(root) || stat(program, &wanted) < 0)
		return 0;
	AUTO(freep) char *pid = systemctl_show(UNITS_WEB, "MainPID", &why);
	if (!pid || streq(pid, "0") || (runs_file(pid, &wanted) && !flag_value(in, "force")))
		return 0;
	if (units_run("systemctl", WORDS("try-restart", UNITS_WEB), clock_now_ms() + UPGRADE_MS,
	              NULL, &why) < 0)
		return FAIL(err, ERR_UPGRADE, UNITS_WEB " did not start again: %.900s",
		            why.message);
	pack_str(json, NULL, "web");
	output_trailer(in, "restarted " UNITS_WEB);
	return 1;
}

/* The released keeper has no watchdog, so it never replaces a padi that hangs. It also gives padi
 * no terminal to hold, so killing padi is safe. */
static void kill_padi_if_hung(struct invocation *in, struct root *root)
{
	struct daemon_state keeper = daemons_ask(&in->endpoint, DAEMON_KEEPER, DAEMONS_ANSWER_MS);
	struct process_stat stat;
	pid_t pid = 0;
	AUTO(closep) int padi = root_open_holder(root, DAEMON_PADI, &pid);

	if (padi >= 0 && keeper.is_ready && !keeper.has_watchdog &&
	    probe_find_silent(root, DAEMONS_ANSWER_MS) == 1U << DAEMON_PADI &&
	    process_stat(pid, &stat) == 0 && stat.state != 'D' &&
	    process_signal(padi, SIGKILL) == 0)
		fd_await(padi, POLLIN, clock_now_ms() + DAEMONS_ANSWER_MS);
}

/* Returns whether it had to wait for any. */
static bool await_hung_daemons(struct invocation *in, struct root *root)
{
	unsigned silent = probe_find_silent(root, PROBE_MS);

	/* A hung kaval needs no wait, as the upgrade replaces it anyway. */
	if (!silent || (silent == 1U << DAEMON_KAVAL &&
	                daemons_ask(&in->endpoint, DAEMON_KEEPER, DAEMONS_ANSWER_MS).is_ready))
		return false;
	daemons_await_answers(root);
	kill_padi_if_hung(in, root);
	return true;
}

/* padi starts any missing daemon before it answers terminals_list. But it may not yet have noticed
 * a keeper that was just killed, so the call is repeated. */
static void await_missing_daemons(struct invocation *in)
{
	int64_t deadline_ms = clock_now_ms() + UPGRADE_MS;
	struct error ignored; /* the upgrade may fix it */

	while (rpc_call(&in->padi, VERB_LIST, NULL, RPC_ANSWER_MS, NULL, &ignored) == 0 &&
	       !*daemons_ask(&in->endpoint, DAEMON_KEEPER, DAEMONS_ANSWER_MS).build &&
	       clock_now_ms() < deadline_ms)
		poll(NULL, 0, POLL_MS);
}

static int choose_daemons(const struct invocation *in, bool chosen[static DAEMONS],
                          struct error *err)
{
	AUTO(strv_free) struct strv names = { 0 };

	flag_values(in, "only", &names);
	for (enum daemon d = 0; d < DAEMONS; d++)
		chosen[d] = !names.count;
	for (size_t i = 0; i < names.count; i++) {
		enum daemon d = 0;

		while (d < DAEMONS && !streq(names.items[i], daemon_name(d)))
			d++;
		if (d == DAEMONS)
			return FAIL(err, ERR_USAGE, "--only takes keeper, kaval or padi");
		chosen[d] = true;
	}
	return 0;
}

static int run(struct invocation *in, struct error *err)
{
	/* kaval is the likeliest to refuse, so it goes first, while nothing has changed. */
	static const enum daemon ORDER[DAEMONS] = { DAEMON_KAVAL, DAEMON_KEEPER, DAEMON_PADI };
	bool chosen[DAEMONS];
	struct root *root = choose_daemons(in, chosen, err) < 0 ? NULL : daemons_root(in, err);
	AUTO(pack_free) struct pack json = { 0 };
	char builds[DAEMONS][BUILD_SIZE];
	int replaced = 0;
	struct error why;

	if (!root)
		return -1;
	bool running = root_is_served(root);
	for (enum daemon d = 0; running && d < DAEMONS; d++)
		if (daemons_build_on_disk(d, builds[d], &why) < 0)
			return FAIL(err, why.kind, "nothing was replaced: %.900s", why.message);
	bool were_hung = running && await_hung_daemons(in, root);
	if (running &&
	    (were_hung || !root_holder(root, DAEMON_KEEPER) || !root_holder(root, DAEMON_PADI)))
		await_missing_daemons(in);

	pack_list(&json, "replaced");
	for (size_t i = 0; running && i < DAEMONS; i++) {
		int rc = chosen[ORDER[i]] ? replace(in, ORDER[i], builds[ORDER[i]], &json, err) : 0;

		if (rc < 0)
			return -1;
		replaced += rc;
	}
	if (replaced && rpc_call(&in->padi, VERB_LIST, NULL, RPC_ANSWER_MS, NULL, err) < 0)
		return -1;
	if (!flag_value(in, "only")) {
		refresh_units(in, root);
		int rc = replace_web(in, root, &json, err);
		if (rc < 0)
			return -1;
		replaced += rc;
	}
	if (flag_value(in, "json"))
		output_json_pack(&json);
	if (!replaced)
		output_trailer(in, "%s",
		               running ? "the daemons are up to date" : "no daemon is running");
	return 0;
}

COMMAND(upgrade, GROUP_DAEMONS, 20) = {
	.summary = "Replace the running daemons with the programs beside this kolu",
	.details =
	        "Terminals, viewers and waits carry on. If a new program does not start, the old\n"
	        "one serves on. If kolu-web.service runs another program, it is restarted.",
	.example = "git pull && make && build/bin/kolu upgrade",
	.flags = FLAGS({ "force", NULL, "also those whose build is the same", false },
	               { "only", "DAEMON", "just that one: keeper, kaval or padi", true },
	               JSON_FLAG),
	.runs_on_host = true,
	.run = run,
};

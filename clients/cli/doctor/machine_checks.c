/* Doctor's checks of what kolu needs from the machine and from the user's files. */
#include <errno.h>
#include <inttypes.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <unistd.h>

#include "clients/cli/doctor/checks.h"
#include "clients/cli/setup/startup.h"
#include "proto/agents/catalog.h"
#include "proto/config/config.h"
#include "proto/endpoint/child.h"
#include "proto/endpoint/systemd_units.h"
#include "proto/keeper/packet.h"
#include "proto/lib/fd.h"
#include "proto/lib/file.h"
#include "proto/lib/process.h"

enum {
	SPARE_DESCRIPTORS = 64, /* the same as in kaval */
	TERMINALS_WANTED = 500,
	WATCHES_WANTED = 16384,
	TOOL_MS = 10000,
};

void check_descriptors(struct findings *f, const struct daemon_state states[static DAEMONS])
{
	AUTO(freep)
	char *remedy = xasprintf("raise `ulimit -Hn` (nofile in /etc/security/limits.conf), "
	                         "then stop the daemons; or: %s setup",
	                         endpoint_kolu(f->endpoint));
	const struct daemon_state *kaval = &states[DAEMON_KAVAL];
	struct rlimit limit = { 0 };

	if (kaval->pid <= 0 || prlimit(kaval->pid, RLIMIT_NOFILE, NULL, &limit) < 0)
		getrlimit(RLIMIT_NOFILE, &limit);
	int64_t files = (int64_t)MIN(limit.rlim_max, INT32_MAX);
	int64_t room = MAX(files - SPARE_DESCRIPTORS, 0) / KEEPER_TERMINAL_FDS;
	enum severity severity = room <= MAX(kaval->terminals, 0) ? SEVERITY_PROBLEM
	                         : room < TERMINALS_WANTED        ? SEVERITY_NOTE
	                                                          : SEVERITY_OK;

	finding(f, "descriptors", severity, severity == SEVERITY_OK ? NULL : remedy,
	        "the limit of %" PRId64 " has room for %" PRId64 " terminals", files, room);
}

static long inotify_limit(const char *name)
{
	AUTO(freep) char *path = xasprintf("/proc/sys/fs/inotify/%s", name);
	AUTO(buf_free) struct buf text = { 0 };

	file_read(path, KIB, &text);
	return strtol(buf_str(&text), NULL, 10);
}

void check_inotify(struct findings *f)
{
	static const char MORE_WATCHES[] = "sudo sysctl fs.inotify.max_user_watches=524288";
	long watches = inotify_limit("max_user_watches");
	AUTO(closep) int fd = inotify_init1(IN_CLOEXEC);

	if (fd < 0)
		finding(f, "inotify", SEVERITY_PROBLEM,
		        "sudo sysctl fs.inotify.max_user_instances=1024",
		        "no instance is left, so changes in git and in agents show late");
	else if (inotify_add_watch(fd, "/", IN_DELETE_SELF) < 0 && errno == ENOSPC)
		finding(f, "inotify", SEVERITY_PROBLEM, MORE_WATCHES,
		        "no watch is left, so changes in git and in agents show late");
	else if (watches && watches < WATCHES_WANTED)
		finding(f, "inotify", SEVERITY_NOTE, MORE_WATCHES,
		        "%ld watches are few for large repositories", watches);
	else
		FINDING_OK(f, "inotify", "the limits are %ld watches and %ld instances", watches,
		           inotify_limit("max_user_instances"));
}

/* The first line of its output, for the caller to free; NULL unless it succeeds. */
static char *first_line(const char *const *argv, const struct strv *env)
{
	AUTO(child_result_free) struct child_result result = { 0 };
	const struct child_request request = {
		.argv = argv,
		.env = env && env->count ? env : NULL,
		.timeout_ms = TOOL_MS,
		.output_max = MIB,
	};

	if (child_run(&request, &result) < 0 || result.status)
		return NULL;
	return xstrndup(buf_str(&result.out), strcspn(buf_str(&result.out), "\n"));
}

static char *find_tool(struct findings *f, const char *name, const struct strv *env,
                       enum severity if_missing, const char *loss)
{
	char *version = first_line(WORDS(name, "--version"), env);
	if (version)
		return version;
	AUTO(freep) char *here = first_line(WORDS(name, "--version"), NULL);
	AUTO(freep)
	char *remedy = here ? xasprintf("give padi this PATH: %s setup; systemctl --user restart "
	                                "padi. Without the units: kill padi",
	                                endpoint_kolu(f->endpoint))
	                    : xasprintf("install %s", name);

	finding(f, name, if_missing, remedy, "%s, so %s",
	        here ? "it is not on padi's PATH" : "it is not installed", loss);
	return NULL;
}

void check_tools(struct findings *f, pid_t padi)
{
	AUTO(strv_free) struct strv env = { 0 };

	process_read_strings(padi, "environ", 16 * (size_t)MIB, &env);
	AUTO(freep)
	char *git = find_tool(f, "git", &env, SEVERITY_PROBLEM,
	                      "worktrees cannot be made, and some repositories not read");
	if (git)
		FINDING_OK(f, "git", "%s", git);
	AUTO(freep)
	char *gh = find_tool(f, "gh", &env, SEVERITY_NOTE, "pull requests are not shown");
	AUTO(freep) char *login = gh ? first_line(WORDS("gh", "auth", "status"), &env) : NULL;
	if (login)
		FINDING_OK(f, "gh", "%s, logged in", gh);
	else if (gh)
		finding(f, "gh", SEVERITY_NOTE, "gh auth login",
		        "it is not logged in, or is offline, so pull requests are not shown");
}

void check_shell(struct findings *f)
{
	enum shell shell = shell_named(getenv("SHELL"));

	if (shell == SHELLS) {
		AUTO(freep)
		char *remedy = xasprintf("start agents with `%s run`", endpoint_kolu(f->endpoint));

		finding(f, "shell", SEVERITY_NOTE, remedy,
		        "shell-init knows only bash, zsh and fish, and $SHELL is another");
		return;
	}
	AUTO(freep) char *path = startup_path(shell);
	enum startup state = startup_state(shell);
	if (state == STARTUP_ELSEWHERE)
		finding(f, "shell", SEVERITY_NOTE, "kolu setup",
		        "%s runs the shell-init of a kolu in another folder", path);
	else if (state == STARTUP_PRESENT)
		FINDING_OK(f, "shell", "%s makes agents durable by default", path);
	else
		finding(f, "shell", SEVERITY_NOTE, "kolu setup --shell-init",
		        "%s does not run `kolu shell-init`, so agents end with their window",
		        path ? path : "your shell");
}

void check_config(struct findings *f)
{
	AUTO(config_free) struct config config = { 0 };
	AUTO(freep) char *path = config_path();

	config_load(&config);
	for (size_t i = 0; i < config.problems.count; i++)
		finding(f, "config", SEVERITY_PROBLEM,
		        "mend the file; until then, that part is ignored", "%s",
		        config.problems.items[i]);
	if (config.problems.count)
		return;
	if (path && access(path, F_OK) == 0)
		FINDING_OK(f, "config", "%s has no mistake", path);
	else
		FINDING_OK(f, "config", "there is no %s, so the defaults hold",
		           path ? path : "file");
}

void check_definitions(struct findings *f)
{
	AUTO(catalog_free) struct catalog catalog = { 0 };
	AUTO(freep) char *folder = catalog_folder();

	catalog_read(folder, NULL, &catalog);
	for (size_t i = 0; i < catalog.problems.count; i++)
		finding(f, "agents", SEVERITY_PROBLEM,
		        "mend the file; until then, all of it is ignored", "%s",
		        catalog.problems.items[i]);
	if (!catalog.problems.count)
		FINDING_OK(f, "agents", "the %zu definitions have no mistake", catalog.count);
}

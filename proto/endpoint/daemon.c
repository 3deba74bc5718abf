#include "proto/endpoint/daemon.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/endpoint/inherit_env_limits.h"
#include "proto/endpoint/launch.h"
#include "proto/endpoint/systemd_service.h"
#include "proto/lib/build.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/log.h"
#include "proto/lib/signals.h"

static int64_t started_at;

int64_t daemon_started_at(void)
{
	return started_at;
}

void daemon_redirect_log(const struct root *root, enum daemon daemon)
{
	struct stat st;

	if (!service_is_managed() || fstat(STDERR_FILENO, &st) < 0 || !S_ISCHR(st.st_mode))
		return;
	AUTO(closep) int log = root_open_log(root, daemon);
	dup2(log, STDERR_FILENO);
}

int daemon_open_root(const struct daemon_options *options, struct root *out, struct error *err)
{
	if (options->linked && root_inherit(LAUNCH_LOCK_FD, out))
		return 0;
	return root_open(options->state_root, true, out, err);
}

/* /proc/PID/cmdline shows the memory of argv's strings, which are contiguous. */
static void replace_command_line(int argc, char **argv, const char *text)
{
	size_t room = (size_t)(argv[argc - 1] - argv[0]) + strlen(argv[argc - 1]) + 1;

	memset(argv[0], 0, room);
	snprintf(argv[0], room, "%s", text);
}

struct daemon_options daemon_begin(enum daemon daemon, const char *summary, int argc, char **argv)
{
	struct daemon_options options = { .resume_fd = -1 };
	const char *program = daemon_program(daemon);
	sigset_t termination = signals_of_termination();
	static char *state_root;

	for (int i = 1; i < argc; i++) {
		if (streq(argv[i], "--state-root") && i + 1 < argc) {
			free(state_root);
			options.state_root = state_root = xstrdup(argv[++i]);
		} else if (streq(argv[i], "--resume") && i + 1 < argc) {
			options.resume_fd = (int)strtol(argv[++i], NULL, 10);
		} else if (streq(argv[i], "--link")) {
			options.linked = fcntl(LAUNCH_SOCKET_FD, F_SETFD, FD_CLOEXEC) == 0;
		} else if (streq(argv[i], "--trial")) {
			options.trial = true;
		} else if (streq(argv[i], "--version")) {
			printf("%s %s (build %s)\n", program, build_version, build_id);
			exit(0);
		} else {
			bool asked = streq(argv[i], "--help") || streq(argv[i], "-h");

			fprintf(asked ? stdout : stderr,
			        "usage: %s [--state-root DIR]\n%s\nkolu starts it when needed.\n",
			        program, summary);
			exit(!asked);
		}
	}
	started_at = clock_epoch_ms();
	sigprocmask(SIG_BLOCK, &termination, NULL);
	log_open(daemon_process_name(daemon));
	if (daemon == DAEMON_KEEPER)
		replace_command_line(argc, argv, daemon_process_name(daemon));
	launch_directory();
	/* Of the daemons that kolu itself starts, only padi's successor becomes a service. */
	service_begin(!options.linked || (daemon == DAEMON_PADI && options.trial));
	if (options.linked || options.resume_fd >= 0)
		inherit_wipe_unneeded();
	fd_limit_raise();
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_DFL); /* whoever started us by hand may have ignored it */
	return options;
}

#include "proto/endpoint/daemon.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/build.h"
#include "proto/base/clock.h"
#include "proto/base/fd.h"
#include "proto/base/log.h"
#include "proto/endpoint/launch.h"
#include "proto/endpoint/service.h"

static int64_t started_at;

int64_t daemon_started_at(void)
{
	return started_at;
}

void daemon_keep_log(const struct root *root, enum daemon daemon)
{
	struct stat st;

	if (!service_is_managed() || fstat(STDERR_FILENO, &st) < 0 || !S_ISCHR(st.st_mode))
		return;
	AUTO(closep) int log = root_open_log(root, daemon);
	dup2(log, STDERR_FILENO);
}

struct daemon_options daemon_begin(enum daemon daemon, const char *summary, int argc, char **argv)
{
	struct daemon_options options = { .resume_fd = -1 };
	const char *program = daemon_program(daemon);

	for (int i = 1; i < argc; i++) {
		if (streq(argv[i], "--state-root") && i + 1 < argc) {
			options.state_root = argv[++i];
		} else if (streq(argv[i], "--resume") && i + 1 < argc) {
			options.resume_fd = (int)strtol(argv[++i], NULL, 10);
		} else if (streq(argv[i], "--link")) {
			options.linked = fcntl(LAUNCH_LINK_FD, F_SETFD, FD_CLOEXEC) == 0;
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
	log_open(program);
	launch_directory();
	/* Of the daemons that kolu itself starts, only padi's successor becomes a service. */
	service_begin(!options.linked || (daemon == DAEMON_PADI && options.trial));
	fd_limit_raise();
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_DFL); /* whoever started us by hand may have ignored it */
	return options;
}

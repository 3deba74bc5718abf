#include "proto/endpoint/inherit.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "proto/base/fd.h"
#include "proto/base/file.h"
#include "proto/endpoint/service.h"

enum { IO_PRIORITY_OF_PROCESS = 1 };

/* clang-format off */
static const char *const NEEDED[] = {
	/* Who the user is, and what a terminal gets when no caller describes itself. */
	"HOME", "USER", "LOGNAME", "PATH", "SHELL", "LANG", "LANGUAGE", "LC_*", "TZ", "TMPDIR",
	"XDG_*", "SSH_AUTH_SOCK", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY",
	"DBUS_SESSION_BUS_ADDRESS", "KOLU_*", "JOURNAL_STREAM",
	/* For git, gh and the committee, which padi runs. */
	"GIT_CONFIG_*", "GIT_EXEC_PATH", "GIT_SSH", "GIT_SSH_*", "GIT_SSL_*", "GH_CONFIG_DIR",
	"GH_HOST", "GH_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_TOKEN", "GITHUB_ENTERPRISE_TOKEN",
	"http_proxy", "https_proxy", "all_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY",
	"ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR",
	/* For loading and examining the programs themselves. */
	"LD_LIBRARY_PATH", "LD_PRELOAD", "ASAN_OPTIONS", "LSAN_OPTIONS", "TSAN_OPTIONS",
	"UBSAN_OPTIONS", "FAKETIME*",
	NULL,
};
/* clang-format on */

static bool is_needed(const char *variable)
{
	return service_is_managed() || env_matches(variable, NEEDED);
}

void inherit_environment(struct strv *out)
{
	for (char **variable = environ; *variable; variable++)
		if (is_needed(*variable))
			strv_add(out, *variable);
	if (!env_get(out, "PATH"))
		env_set(out, "PATH", "/usr/local/bin:/usr/bin:/bin");
}

void inherit_wipe_unneeded(void)
{
	char **kept = environ;

	for (char **variable = environ; *variable; variable++) {
		if (is_needed(*variable))
			*kept++ = *variable;
		else
			explicit_bzero(*variable, strlen(*variable));
	}
	*kept = NULL;
}

void inherit_default_scheduling(void)
{
	cpu_set_t all;

	if (service_is_managed())
		return;
	memset(&all, 0xff, sizeof all);
	sched_setaffinity(0, sizeof all, &all);
	sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 });
	setpriority(PRIO_PROCESS, 0, 0);
	syscall(SYS_ioprio_set, IO_PRIORITY_OF_PROCESS, 0, 0);
}

static void copy_scheduling(pid_t caller)
{
	long io_priority = syscall(SYS_ioprio_get, IO_PRIORITY_OF_PROCESS, caller);
	int policy = sched_getscheduler(caller);
	cpu_set_t processors;

	if (io_priority >= 0)
		syscall(SYS_ioprio_set, IO_PRIORITY_OF_PROCESS, 0, io_priority);
	if (policy == SCHED_OTHER || policy == SCHED_BATCH || policy == SCHED_IDLE)
		sched_setscheduler(0, policy, &(struct sched_param){ 0 });
	if (sched_getaffinity(caller, sizeof processors, &processors) == 0)
		sched_setaffinity(0, sizeof processors, &processors);
	errno = 0;
	int niceness = getpriority(PRIO_PROCESS, (id_t)caller);
	if (!errno)
		setpriority(PRIO_PROCESS, 0, niceness);
}

static void copy_limits(pid_t caller)
{
	for (int resource = 0; resource < RLIMIT_NLIMITS; resource++) {
		struct rlimit theirs, ours;

		if (prlimit(caller, resource, NULL, &theirs) < 0 ||
		    setrlimit(resource, &theirs) == 0 || getrlimit(resource, &ours) < 0)
			continue;
		ours.rlim_cur = MIN(theirs.rlim_cur, ours.rlim_max);
		setrlimit(resource, &ours);
	}
}

static void copy_oom_score(pid_t caller)
{
	char text[48];

	snprintf(text, sizeof text, "/proc/%d/oom_score_adj", caller);
	AUTO(closep) int theirs = open(text, O_RDONLY | O_CLOEXEC);
	AUTO(closep) int ours = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
	ssize_t len = read(theirs, text, sizeof text);

	if (len > 0)
		fd_write_all(ours, (struct bytes){ (uint8_t *)text, (size_t)len });
}

void inherit_from(pid_t caller)
{
	copy_oom_score(caller);
	copy_limits(caller); /* before the priority, which one of them bounds */
	copy_scheduling(caller);
}

/* 0 is the usual priority or better; SCHED_IDLE is below every niceness. */
static int priority_loss(pid_t pid)
{
	int niceness = getpriority(PRIO_PROCESS, (id_t)pid);

	return sched_getscheduler(pid) == SCHED_IDLE ? PRIO_MAX : MAX(niceness, 0);
}

static int has_no_new_privs(pid_t pid)
{
	AUTO(freep) char *path = xasprintf("/proc/%d/status", pid);
	AUTO(buf_free) struct buf status = { 0 };

	file_read(path, MIB, &status);
	return strstr(buf_str(&status), "\nNoNewPrivs:\t1") != NULL;
}

bool inherit_is_more_restricted(pid_t pid)
{
	int priority = priority_loss(pid) - priority_loss(0);
	int privileges = has_no_new_privs(pid) - (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1);

	return priority >= 0 && privileges >= 0 && priority + privileges > 0;
}

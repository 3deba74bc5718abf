#include "proto/endpoint/inherit_env_limits.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "proto/endpoint/systemd_service.h"
#include "proto/lib/fd.h"
#include "proto/lib/file.h"

enum { IO_PRIORITY_OF_PROCESS = 1, TEXT_SIZE = 48, AMPLE_COUNT = 65536 };

static const int USUALLY_UNLIMITED[] = { RLIMIT_CPU, RLIMIT_FSIZE, RLIMIT_DATA, RLIMIT_AS };

/* clang-format off */
static const char *const NEEDED[] = {
	/* Who the user is, and the defaults for a terminal whose client sends no environment. */
	"HOME", "USER", "LOGNAME", "PATH", "SHELL", "LANG", "LANGUAGE", "LC_*", "TZ", "TMPDIR",
	"XDG_*", "SSH_AUTH_SOCK", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY",
	"DBUS_SESSION_BUS_ADDRESS", "KOLU_*", "JOURNAL_STREAM",
	/* For git, gh and the committee, which padi runs. */
	"GIT_CONFIG_*", "GIT_EXEC_PATH", "GIT_SSH", "GIT_SSH_*", "GIT_SSL_*", "GH_CONFIG_DIR",
	"GH_HOST", "GH_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_TOKEN", "GITHUB_ENTERPRISE_TOKEN",
	"http_proxy", "https_proxy", "all_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY",
	"ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR",
	/* For the dynamic loader, the sanitizers and libfaketime. */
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

static void set_oom_score(struct bytes text)
{
	AUTO(closep) int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	fd_write_all(fd, text);
}

/* Returns its length, or -1. */
static ssize_t get_oom_score(pid_t pid, char text[static TEXT_SIZE])
{
	snprintf(text, TEXT_SIZE, "/proc/%d/oom_score_adj", pid);
	AUTO(closep) int fd = open(text, O_RDONLY | O_CLOEXEC);

	return read(fd, text, TEXT_SIZE);
}

void inherit_reset_restrictions(void)
{
	char score[TEXT_SIZE];
	struct rlimit limit;
	cpu_set_t all;

	if (service_is_managed())
		return;
	for (size_t i = 0; i < COUNT(USUALLY_UNLIMITED); i++)
		if (getrlimit(USUALLY_UNLIMITED[i], &limit) == 0)
			setrlimit(USUALLY_UNLIMITED[i],
			          &(struct rlimit){ limit.rlim_max, limit.rlim_max });
	if (get_oom_score(getpid(), score) > 0 && *score != '-')
		set_oom_score(bytes_of("0"));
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

void inherit_from(pid_t caller)
{
	char score[TEXT_SIZE];
	ssize_t len = get_oom_score(caller, score);

	if (len > 0)
		set_oom_score((struct bytes){ (uint8_t *)score, (size_t)len });
	copy_limits(caller); /* first, as RLIMIT_NICE bounds the priority */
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

static rlim_t hard_limit(pid_t pid, int resource)
{
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };

	prlimit(pid, resource, NULL, &limit);
	return limit.rlim_max;
}

bool inherit_is_more_restricted(pid_t pid)
{
	static const int COUNTS[] = { RLIMIT_NOFILE, RLIMIT_NPROC };
	int priority = priority_loss(pid) - priority_loss(0);
	int privileges = has_no_new_privs(pid) - (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1);
	bool has_less = priority > 0 || privileges > 0, has_more = priority < 0 || privileges < 0;

	for (size_t i = 0; i < COUNT(USUALLY_UNLIMITED); i++) {
		rlim_t theirs = hard_limit(pid, USUALLY_UNLIMITED[i]);

		has_less |= theirs < hard_limit(0, USUALLY_UNLIMITED[i]);
		has_more |= theirs > hard_limit(0, USUALLY_UNLIMITED[i]);
	}
	/* These two vary between kinds of login, so a lower one is not a restriction. */
	for (size_t i = 0; i < COUNT(COUNTS); i++)
		has_more |= MIN(hard_limit(pid, COUNTS[i]), AMPLE_COUNT) > hard_limit(0, COUNTS[i]);
	return has_less && !has_more;
}

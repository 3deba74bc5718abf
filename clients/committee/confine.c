#include "clients/committee/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "proto/lib/fd.h"

static const char *const READABLE_PATHS[] = {
	"/lib",
	"/lib64",
	"/usr/lib",
	"/usr/lib64",
	"/etc/ld.so.cache",
	"/etc/hosts",
	"/etc/host.conf",
	"/etc/resolv.conf",
	"/etc/nsswitch.conf",
	"/etc/gai.conf",
	"/etc/ssl/certs",
	"/etc/ssl/openssl.cnf",
	"/etc/ca-certificates",
	"/etc/pki/ca-trust",
	"/etc/pki/tls/certs",
	"/usr/share/ca-certificates",
	"/usr/local/share/ca-certificates",
};

static const char *const ALLOWED_CALLS[] = {
	/* Descriptors that are open already, and the attributes of files. */
	"read", "readv", "pread64", "write", "writev", "close", "lseek", "ftruncate", "getdents64",
	"fstat", "stat", "newfstatat", "statx", "access",
	/* Memory. */
	"mmap", "munmap", "mremap", "mprotect", "madvise", "brk",
	/* Waiting. */
	"futex", "poll", "ppoll", "select", "pselect6", "pipe", "pipe2", "eventfd2",
	/* Sockets. */
	"connect", "shutdown", "sendto", "sendmsg", "sendmmsg", "recvfrom", "recvmsg", "getsockopt",
	"setsockopt", "getsockname", "getpeername",
	/* Our own signals and threads. */
	"rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "sigaltstack", "restart_syscall",
	"set_robust_list", "rseq", "sched_yield", "sched_getaffinity",
	/* Time, randomness, facts about this process and machine, and exit. */
	"clock_gettime", "clock_nanosleep", "gettimeofday", "getrandom", "getpid", "gettid",
	"getuid", "geteuid", "getgid", "getegid", "uname", "sysinfo", "exit", "exit_group"
};

static void allow_reading(int rules, const char *path)
{
	AUTO(closep) int fd = path ? open(path, O_PATH | O_CLOEXEC) : -1;
	struct landlock_path_beneath_attr rule = { LANDLOCK_ACCESS_FS_READ_FILE, fd };
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0)
		return;
	if (S_ISDIR(st.st_mode))
		rule.allowed_access |= LANDLOCK_ACCESS_FS_READ_DIR;
	syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

/* This covers the rights of Landlock's first version. seccomp refuses what later ones control. */
static bool apply_landlock(void)
{
	struct landlock_ruleset_attr all = { .handled_access_fs =
		                                     (LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1 };
	AUTO(closep) int rules = (int)syscall(SYS_landlock_create_ruleset, &all, sizeof all, 0);

	if (rules < 0)
		return false;
	for (size_t i = 0; i < COUNT(READABLE_PATHS); i++)
		allow_reading(rules, READABLE_PATHS[i]);
	allow_reading(rules, getenv("SSL_CERT_FILE"));
	return syscall(SYS_landlock_restrict_self, rules, 0) == 0;
}

static int allow_by_arguments(scmp_filter_ctx filter)
{
	const struct {
		int call;
		struct scmp_arg_cmp condition;
	} USES[] = {
		{ SCMP_SYS(openat),
		  SCMP_A2(SCMP_CMP_MASKED_EQ, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY) },
		{ SCMP_SYS(socket), SCMP_A0(SCMP_CMP_EQ, AF_INET, 0) },
		{ SCMP_SYS(socket), SCMP_A0(SCMP_CMP_EQ, AF_INET6, 0) },
		/* For libcurl's resolver. Only a datagram pair could send to other sockets. */
		{ SCMP_SYS(socketpair), SCMP_A1(SCMP_CMP_MASKED_EQ, 0xf, SOCK_STREAM) },
		{ SCMP_SYS(clone), SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_THREAD, CLONE_THREAD) },
		{ SCMP_SYS(fcntl), SCMP_A1(SCMP_CMP_LE, F_SETFL, 0) },
		{ SCMP_SYS(ioctl), SCMP_A1(SCMP_CMP_EQ, FIONREAD, 0) },
		{ SCMP_SYS(ioctl), SCMP_A1(SCMP_CMP_EQ, FIONBIO, 0) },
	};
	/* A filter cannot read the flags of clone3. ENOSYS makes libc use clone instead. */
	int rc = seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0);

	for (size_t i = 0; rc == 0 && i < COUNT(USES); i++)
		rc = seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, USES[i].call, 1,
		                            &USES[i].condition);
	return rc;
}

static int apply_seccomp(void)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EACCES));
	int rc = filter ? allow_by_arguments(filter) : -ENOMEM;

	for (size_t i = 0; rc == 0 && i < COUNT(ALLOWED_CALLS); i++)
		rc = seccomp_rule_add(filter, SCMP_ACT_ALLOW,
		                      seccomp_syscall_resolve_name(ALLOWED_CALLS[i]), 0);
	if (rc == 0)
		rc = seccomp_load(filter);
	seccomp_release(filter);
	return rc;
}

int confine(struct error *err)
{
	bool has_landlock = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && apply_landlock();
	int rc = apply_seccomp();

	if (rc < 0)
		return FAIL(
		        err, ERR_SYSTEM,
		        "the committee does not run without seccomp, which this kernel refuses: %s",
		        strerror(-rc));
	return has_landlock;
}

#include "padi/sensors/launcher/confinement.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "padi/base/text.h"
#include "proto/lib/file.h"

/* Each is a file in /proc/PID: a link, a whole text, or the line of one that starts so. */
static const struct fact {
	unsigned aspect;
	const char *name, *file;
	const char *line; /* NULL for a link; "" for the whole text */
} FACTS[] = {
	{ CONFINEMENT_ISOLATION, "user namespace", "ns/user", NULL },
	{ CONFINEMENT_ISOLATION, "user namespace", "uid_map", "" },
	{ CONFINEMENT_ISOLATION, "mount namespace", "ns/mnt", NULL },
	{ CONFINEMENT_ISOLATION, "network namespace", "ns/net", NULL },
	{ CONFINEMENT_ISOLATION, "PID namespace", "ns/pid", NULL },
	{ CONFINEMENT_ISOLATION, "PID namespace", "ns/pid_for_children", NULL },
	{ CONFINEMENT_ISOLATION, "IPC namespace", "ns/ipc", NULL },
	{ CONFINEMENT_ISOLATION, "UTS namespace", "ns/uts", NULL },
	{ CONFINEMENT_ISOLATION, "cgroup namespace", "ns/cgroup", NULL },
	{ CONFINEMENT_ISOLATION, "time namespace", "ns/time", NULL },
	{ CONFINEMENT_ISOLATION, "root directory", "root", NULL },
	{ CONFINEMENT_ISOLATION, "seccomp filter", "status", "\nSeccomp:" },
	{ CONFINEMENT_ISOLATION, "seccomp filter", "status", "\nSeccomp_filters:" },
	{ CONFINEMENT_ISOLATION, "capability bounding set", "status", "\nCapBnd:" },
	{ CONFINEMENT_CREDENTIALS, "user", "status", "\nUid:" },
	{ CONFINEMENT_CREDENTIALS, "group", "status", "\nGid:" },
	{ CONFINEMENT_CREDENTIALS, "group list", "status", "\nGroups:" },
	{ CONFINEMENT_CREDENTIALS, "capability set", "status", "\nCapPrm:" },
	{ CONFINEMENT_CREDENTIALS, "no_new_privs flag", "status", "\nNoNewPrivs:" },
	{ CONFINEMENT_RESOURCES, "control group", "cgroup", "" },
	{ CONFINEMENT_RESOURCES, "security label", "attr/current", "" },
	{ CONFINEMENT_RESOURCES, "tracer", "status", "\nTracerPid:" },
	{ CONFINEMENT_RESOURCES, "set of CPUs", "status", "\nCpus_allowed:" },
};

/* The caller frees. NULL if it cannot be read. */
static char *read_fact(pid_t pid, const char *file, const char *line)
{
	AUTO(freep) char *path = xasprintf("/proc/%d/%s", pid, file);
	AUTO(buf_free) struct buf text = { 0 };

	if (!line) {
		char target[PATH_MAX];
		ssize_t len = readlink(path, target, sizeof target);

		return len < 0 ? NULL : xstrndup(target, (size_t)len);
	}
	if (file_read(path, MIB, &text) < 0)
		return NULL;
	const char *found = strstr(buf_str(&text), line);

	if (!found || !*line)
		return xstrdup(found);
	found += strlen(line);
	return xstrndup(found, strcspn(found, "\n"));
}

static bool differs_in(const struct fact *fact, pid_t pid, pid_t reference)
{
	AUTO(freep) char *own = read_fact(pid, fact->file, fact->line);
	AUTO(freep) char *other = read_fact(reference, fact->file, fact->line);

	return own && other && !streq(own, other);
}

/* Runtimes raise their own limits, and agents turn off their core dumps; neither counts. */
static bool has_lower_limit(pid_t pid, pid_t reference)
{
	for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
		struct rlimit own, other;

		if (resource != RLIMIT_CORE && prlimit(pid, resource, NULL, &own) == 0 &&
		    prlimit(reference, resource, NULL, &other) == 0 &&
		    (own.rlim_cur < other.rlim_cur || own.rlim_max < other.rlim_max))
			return true;
	}
	return false;
}

static bool has_lower_priority(pid_t pid, pid_t reference)
{
	errno = 0;
	int own = getpriority(PRIO_PROCESS, (id_t)pid);

	return own > getpriority(PRIO_PROCESS, (id_t)reference) && !errno;
}

const char *confinement_difference(pid_t pid, pid_t reference, unsigned aspects)
{
	for (size_t i = 0; i < COUNT(FACTS); i++)
		if (FACTS[i].aspect & aspects && differs_in(&FACTS[i], pid, reference))
			return FACTS[i].name;
	if (!(aspects & CONFINEMENT_RESOURCES))
		return NULL;
	return has_lower_limit(pid, reference)      ? "resource limit"
	       : has_lower_priority(pid, reference) ? "priority"
	                                            : NULL;
}

/* Only a set-uid program has root's saved user id among an ordinary user's processes. */
static bool is_setuid_root(pid_t pid)
{
	AUTO(freep) char *ids = read_fact(pid, "status", "\nUid:");
	char *at = ids;

	if (!ids || !geteuid())
		return false;
	for (int skipped = 0; skipped < 2; skipped++)
		(void)strtoul(at, &at, 10);
	return strtoul(at, NULL, 10) == 0;
}

bool confinement_is_supervisor(pid_t pid)
{
	AUTO(freep) char *program = read_fact(pid, "exe", NULL);
	struct stat st;

	if (!program)
		return is_setuid_root(pid);
	return word_in(basename(program), "bwrap firejail sudo doas su runuser") &&
	       stat(program, &st) == 0 && st.st_uid == 0;
}

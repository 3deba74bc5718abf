#include "padi/sensors/launcher/confinement_compare.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "padi/base/text.h"

/* Each property is read from a file in /proc/PID: a link's target, the whole text, or one line. */
static const struct property {
	unsigned aspect;
	const char *name, *file;
	const char *line; /* NULL for a link; "" for the whole text */
} PROPERTIES[] = {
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
static char *read_property(pid_t pid, const struct property *property)
{
	AUTO(buf_free) struct buf text = { 0 };

	if (!property->line)
		return process_read_link(pid, property->file);
	if (*property->line)
		return process_read_field(pid, property->file, property->line);
	return process_read(pid, property->file, MIB, &text) < 0 ? NULL : xstrdup(buf_str(&text));
}

static bool differs_in(const struct property *property, pid_t pid, pid_t reference)
{
	AUTO(freep) char *own = read_property(pid, property);
	AUTO(freep) char *other = read_property(reference, property);

	return own && other && !streq(own, other);
}

/* Runtimes raise their own limits, and agents turn off their core dumps. Neither counts. */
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
	for (size_t i = 0; i < COUNT(PROPERTIES); i++)
		if (PROPERTIES[i].aspect & aspects && differs_in(&PROPERTIES[i], pid, reference))
			return PROPERTIES[i].name;
	if (!(aspects & CONFINEMENT_RESOURCES))
		return NULL;
	return has_lower_limit(pid, reference)      ? "resource limit"
	       : has_lower_priority(pid, reference) ? "priority"
	                                            : NULL;
}

/* The third id is the saved one. Among an ordinary user's processes, only a set-uid program has
 * root's there. */
static bool is_setuid_root(pid_t pid)
{
	AUTO(freep) char *ids = process_read_field(pid, "status", "\nUid:");
	char *at = ids;

	if (!ids || !geteuid())
		return false;
	for (int skipped = 0; skipped < 2; skipped++)
		(void)strtoul(at, &at, 10);
	return strtoul(at, NULL, 10) == 0;
}

bool confinement_is_supervisor(pid_t pid)
{
	AUTO(freep) char *program = process_read_link(pid, "exe");
	struct stat st;

	if (!program)
		return is_setuid_root(pid);
	return word_in(basename(program), "bwrap firejail sudo doas su runuser") &&
	       stat(program, &st) == 0 && st.st_uid == 0;
}

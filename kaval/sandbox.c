#include "kaval/sandbox.h"

#include <errno.h>
#include <seccomp.h>
#include <sys/socket.h>

#include "proto/lib/base.h"

int sandbox_enter(void)
{
	/* io_uring could open sockets without passing the filter. */
	static const int refused[] = { SCMP_SYS(execve), SCMP_SYS(execveat),
		                       SCMP_SYS(io_uring_setup) };
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

	if (!filter)
		return -ENOMEM;
	/* Older kernels turn on a slow Spectre mitigation with any filter. The worker runs no
	 * foreign code, so it opts out. */
	seccomp_attr_set(filter, SCMP_FLTATR_CTL_SSB, 1);
	int rc = seccomp_rule_add(filter, SCMP_ACT_ERRNO(EACCES), SCMP_SYS(socket), 1,
	                          SCMP_A0(SCMP_CMP_NE, AF_UNIX, 0));
	for (size_t i = 0; rc == 0 && i < COUNT(refused); i++)
		rc = seccomp_rule_add(filter, SCMP_ACT_ERRNO(EACCES), refused[i], 0);
	if (rc == 0)
		rc = seccomp_load(filter);
	seccomp_release(filter);
	return rc;
}

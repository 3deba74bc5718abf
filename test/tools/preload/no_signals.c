/* For LD_PRELOAD: padi may signal no process, as if all were another user's. */
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
long syscall(long number, ...)
{
	long (*next)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
	long args[6];
	va_list rest;

	if (number == SYS_pidfd_send_signal && !strcmp(program_invocation_short_name, "padi")) {
		errno = EPERM;
		return -1;
	}
	va_start(rest, number);
	for (size_t i = 0; i < 6; i++)
		args[i] = va_arg(rest, long);
	va_end(rest);
	return next(number, args[0], args[1], args[2], args[3], args[4], args[5]);
}

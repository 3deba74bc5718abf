/* Stands in for a daemon of a bad build: it names its build when asked, and otherwise crashes. With
 * a file called "hang" beside it, it hangs instead; with one called "boast", it reports ready
 * first. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "proto/endpoint/launch.h"
#include "proto/keeper/packet.h"
#include "proto/lib/fd.h"

int main(int argc, char **argv)
{
	static const struct keeper_packet ready = { .version = KEEPER_VERSION,
		                                    .type = KEEPER_READY };

	if (argc == 2 && streq(argv[1], "--version")) {
		puts("broken 0.0.0 (build 0000000000000bad)");
		return 0;
	}
	if (chdir(launch_directory()) == 0 && access("hang", F_OK) == 0)
		pause();
	if (access("boast", F_OK) == 0 && streq(argv[0], "padi"))
		fd_write_all(LAUNCH_SOCKET_FD, bytes_of(LAUNCH_READY));
	else if (access("boast", F_OK) == 0)
		fd_write_all(
		        LAUNCH_SOCKET_FD,
		        (struct bytes){ (void *)&ready, offsetof(struct keeper_packet, text) + 1 });
	signal(SIGSEGV, SIG_DFL);
	return raise(SIGSEGV);
}

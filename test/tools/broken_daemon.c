/* Stands in for a daemon of a bad build: it names its build when asked, and otherwise crashes, or
 * hangs if there is a file called "hang" beside it. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "proto/endpoint/launch.h"

int main(int argc, char **argv)
{
	if (argc == 2 && streq(argv[1], "--version")) {
		puts("broken 0.0.0 (build 0000000000000bad)");
		return 0;
	}
	if (chdir(launch_directory()) == 0 && access("hang", F_OK) == 0)
		pause();
	signal(SIGSEGV, SIG_DFL);
	return raise(SIGSEGV);
}

/* nested_shell.h: find the shell on a second terminal inside the terminal, as under `script`,
 * `asciinema rec` or `poetry shell`. The foreground process is then the program in between, which
 * never changes its directory.
 *
 * Such a shell makes itself known by reporting its directory (OSC 7). Any output can do that, so a
 * report counts only if a descendant of the foreground process, in another session, is in that
 * directory. From then on the directory is read from that process, until it or the foreground
 * process ends. */
#pragma once
#include "proto/lib/loop.h"
#include "proto/lib/process.h"

struct nested_shell;

/* changed is called when nested_shell_find should be called again. */
struct nested_shell *nested_shell_new(loop_fn *changed, void *context);
/* Harmless on NULL. */
void nested_shell_free(struct nested_shell *n);

/* The latest directory that the output has reported, and the output offset of that report. */
struct directory_report {
	char *path; /* NULL if there is none */
	uint64_t offset;
};

/* The inner terminal's foreground process, or 0 if there is none. leader is the outer one's. */
pid_t nested_shell_find(struct nested_shell *n, pid_t leader,
                        const struct directory_report *report);

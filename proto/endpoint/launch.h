/* launch.h: finding and starting kolu's own programs.
 *
 * Programs are started from descriptors, so that a build stays reachable after its file has been
 * replaced. The arguments (--state-root DIR, a socket as descriptor 3, and the open lock file as
 * descriptor 4) never change, as one build starts another. */
#pragma once
#include <sys/types.h>

#include "proto/endpoint/root.h"

enum { LAUNCH_SOCKET_FD = 3, LAUNCH_LOCK_FD = 4 };
/* What a daemon writes to LAUNCH_SOCKET_FD once it serves. Any other text is an error message. */
#define LAUNCH_READY "ready"

/* The directory that this program was in at the first call. Thread-safe. */
const char *launch_directory(void);
/* Returns a descriptor for launch, or a negative errno. */
int launch_open(const char *directory, const char *program);
/* Exec the program of that name from launch_directory. Returns only on failure. */
int launch_exec(const char *program, char *const *argv, struct error *err);
/* Replace *program by a descriptor of the process's executable. Returns false, and leaves it, if
 * that cannot be opened, as when the process is dying. */
bool launch_track_program(pid_t pid, int *program);

/* Start a daemon in a new session, with its log as stderr and the variables of inherit_environment.
 * Returns our end of its LAUNCH_SOCKET_FD, or a negative errno; a failed exec just closes that
 * socket. Without pid_out the daemon is a grandchild, which the caller need not reap. */
int launch(const struct root *root, enum daemon daemon, int program, bool trial, pid_t *pid_out);
/* launch() as a grandchild. If program is negative, the daemon's file beside this one is used. */
int launch_detached(const struct root *root, enum daemon daemon, int program);

/* Replace this daemon's program by execve, and hand it resume_fd. Returns only on failure, with
 * errno set. */
void launch_in_place(const struct root *root, enum daemon daemon, int program, int resume_fd);

/* Read what a daemon reported on that socket, once that is readable. Returns 0 for LAUNCH_READY. */
int launch_read_report(int socket_fd, enum daemon daemon, struct error *err);

/* In a child, before exec: restore the default signals and the original descriptor limit. */
void launch_reset_process(void);
/* Close every descriptor from first on, but for the count listed in keep. */
void launch_close_others(int first, const int *keep, size_t count);

/* root.h: a state root, which is the identity of a set of daemons.
 *
 * Each machine has a folder in the root, and in it a lock file. The file's text says where the
 * sockets are. Its byte-range locks say which daemons run. These are POSIX locks: they end with the
 * process, pass through execve and not through fork, and are all dropped if the process closes any
 * descriptor of the file. So a process opens a root once. */
#pragma once
#include <sys/types.h>

#include "proto/base/error.h"

/* The values are the bytes locked. */
enum daemon { DAEMON_KEEPER, DAEMON_KAVAL, DAEMON_PADI, DAEMONS };
enum { ROOT_LOCK_START = DAEMONS, /* held while padi is being started or replaced */ };

struct root {
	char *path;    /* absolute */
	char *machine; /* this machine's folder */
	char *sockets; /* NULL until a daemon has needed a socket */
	int lock_fd;   /* -1 if the root does not exist, and was not to be made */
};

/* path NULL means the default. With create, make what is missing. */
int root_open(const char *path, bool create, struct root *out, struct error *err);
/* For a program that was handed its lock across execve. */
int root_inherit(const char *path, int lock_fd, struct root *out, struct error *err);
void root_close(struct root *root);
/* Whether it is the one in the user's state folder. */
bool root_is_default(const struct root *root);

/* Read root->sockets anew. */
void root_refresh(struct root *root);
/* Make sure that the socket directory exists and is ours alone; choose another if it cannot be. */
int root_prepare_sockets(struct root *root, struct error *err);

/* Returns 0, or -EAGAIN if another process still holds the lock at the deadline. */
int root_lock(const struct root *root, int lock, int64_t deadline_ms);
void root_unlock(const struct root *root, int lock);
/* The pid of the other process that holds the lock, 0 if none, -1 if it cannot be named. */
pid_t root_holder(const struct root *root, int lock);
/* Whether another process holds any daemon's lock. */
bool root_is_served(const struct root *root);

/* The daemon's name in messages and JSON, and the name of its program. */
const char *daemon_name(enum daemon daemon);
const char *daemon_program(enum daemon daemon);
/* The caller frees. NULL while root->sockets is. */
char *root_socket_path(const struct root *root, enum daemon daemon);
/* Returns a descriptor that appends to the daemon's log, or -1. */
int root_open_log(const struct root *root, enum daemon daemon);

/* What tells this machine from the others that share a home, as a file's name. The caller frees. */
char *root_machine_name(void);

/* root.h: a state root, which is the identity of a set of daemons.
 *
 * Each machine has a folder in the root, and in it a lock file. The file's text says where the
 * sockets are. Its byte-range locks say which daemons run. These are POSIX locks: they end with the
 * process, pass through execve and not through fork, and are all dropped if the process closes any
 * descriptor of the file. So a process opens a root once.
 *
 * A daemon is handed the open file by whoever starts it. The daemons of a root therefore stay one
 * set even if its folder is deleted, renamed or made read-only. */
#pragma once
#include <sys/types.h>

#include "proto/lib/error.h"

/* The values are the bytes locked. */
enum daemon { DAEMON_KEEPER, DAEMON_KAVAL, DAEMON_PADI, DAEMONS };
enum {
	ROOT_LOCK_START = DAEMONS, /* held while padi is being started or replaced */
	ROOT_LOCK_TEXT,            /* while the file's text is rewritten */
	ROOT_LOCK_START_KEEPER,    /* while a keeper is being started */
};

struct root {
	char *path;    /* absolute */
	char *machine; /* this machine's folder */
	char *sockets; /* NULL until a daemon has needed a socket */
	int lock_fd;   /* -1 if the root does not exist, and was not to be made */
};

/* path NULL means the default. With create, make what is missing, and fail unless locks can be
 * taken. Running daemons are found even if their lock file is gone. */
int root_open(const char *path, bool create, struct root *out, struct error *err);
/* For a program that was handed the open lock file. Returns false, and leaves lock_fd alone, if
 * that is not what it is. */
bool root_inherit(int lock_fd, struct root *out);
void root_close(struct root *root);
/* Whether it is the one in the user's state folder. */
bool root_is_default(const struct root *root);
/* If the folder that this machine may have had under another host name holds saved terminals,
 * returns a sentence on how to get them back, for the caller to free. Else NULL. */
char *root_describe_old_folder(const struct root *root);

/* Read root->sockets from the lock file again. */
void root_refresh(struct root *root);
/* The socket directory that a machine folder gets in a runtime folder, or with NULL in /tmp. The
 * caller frees. */
char *root_usual_sockets(const char *machine, const char *runtime);
/* Make sure that the socket directory exists and is ours alone; choose another if it cannot be. */
int root_prepare_sockets(struct root *root, struct error *err);

/* If our lock file has been deleted, write a copy of its text at its path, so that clients can find
 * the sockets. The machine folder must exist. */
void root_replace_lost_lock(const struct root *root);

/* Returns 0, or -EAGAIN if another process still holds the lock at the deadline. */
int root_lock(const struct root *root, int lock, int64_t deadline_ms);
void root_unlock(const struct root *root, int lock);
/* The pid of the other process that holds the lock; 0 for none, -1 if its pid is unknown. */
pid_t root_holder(const struct root *root, int lock);
/* A pidfd of the other holder of a daemon's lock, or a negative errno. pid_out may be NULL. */
int root_open_holder(const struct root *root, enum daemon daemon, pid_t *pid_out);
/* Signal that process, if there is one. */
void root_signal(const struct root *root, enum daemon daemon, int signo);
/* Whether another process holds any daemon's lock. */
bool root_is_served(const struct root *root);

/* The daemon's name in messages and JSON, the name of its program's file, and its name in `ps`. */
const char *daemon_name(enum daemon daemon);
const char *daemon_program(enum daemon daemon);
const char *daemon_process_name(enum daemon daemon);
/* The caller frees. NULL while root->sockets is. */
char *root_socket_path(const struct root *root, enum daemon daemon);
/* Returns a descriptor that appends to the daemon's log, or -1. */
int root_open_log(const struct root *root, enum daemon daemon);

/* This machine's folder name, from its machine id or else its host name. The caller frees. */
char *root_machine_name(void);

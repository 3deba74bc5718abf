/* packet.h: the keeper's protocol. The keeper links only libc, so packets are fixed structs on a
 * SOCK_SEQPACKET socket. The struct and the types up to KEEPER_RESULT never change, so any client
 * can identify, upgrade and stop any keeper. Unknown types of packet are ignored.
 *
 * A *control connection* is open to any client. The keeper sends HELLO, and READY whenever a worker
 * has begun to serve. The client may send UPGRADE_WORKER, UPGRADE_SELF or STOP, and gets a RESULT.
 *
 * A *link* joins the keeper to the worker or to padi, so that all three hold every terminal's
 * descriptors. A connection becomes a link when the worker sends HELLO, or padi sends LINK. Each
 * side then sends a PROGRAM, a TERMINAL for each terminal that it holds, and READY. This *refills*
 * whichever side is new. After that:
 *
 *   worker to keeper    SPAWN; RELEASE; STOP once it has been idle for long enough
 *   keeper to both      TERMINAL, whenever a process starts or ends
 *   keeper to worker    STOPPED, if the link has room for it
 *   keeper to padi      RELEASE, passed on from the worker; STOP at a shutdown */
#pragma once
#include <assert.h>
#include <limits.h>

#include "proto/lib/exit_info.h"
#include "proto/lib/id.h"
#include "proto/lib/process.h"
#include "proto/wire/fdpass.h"

enum { KEEPER_VERSION = 1 };

enum keeper_type {
	KEEPER_HELLO = 1,      /* process.pid, started_at, flags; text is the build */
	KEEPER_READY,          /* flags */
	KEEPER_UPGRADE_WORKER, /* text is the directory of the new programs */
	KEEPER_UPGRADE_SELF,   /* likewise; success shows as the connection closing */
	KEEPER_STOP,           /* refused while a terminal lives. To padi: save, then send STOP */
	KEEPER_RESULT,         /* error; text says why */
	KEEPER_TERMINAL,       /* id, process, exit_info; descriptors as in enum keeper_fd */
	KEEPER_SPAWN,          /* id; descriptors as in enum keeper_fd */
	KEEPER_RELEASE,        /* id: close that terminal */
	KEEPER_LINK = 11,      /* flags. padi asks for a link; the keeper echoes it to accept */
	KEEPER_PROGRAM,        /* a descriptor: the third daemon's program, to restart it from */
	KEEPER_STOPPED,        /* process.pid has been stopped by the signal exit_info.value */
};

enum keeper_flag {
	KEEPER_UNMANAGED = 1,    /* the sender is not a service: restart it if it dies */
	KEEPER_PARTIAL = 2,      /* another daemon may hold terminals that the sender lacks */
	KEEPER_HAS_WATCHDOG = 4, /* the sender replaces daemons that hang */
};

enum keeper_fd {
	KEEPER_FD_MASTER,
	KEEPER_FD_STORE,
	KEEPER_FD_PROCESS, /* a pidfd */
	KEEPER_TERMINAL_FDS,
	KEEPER_FD_ARGS = KEEPER_FD_PROCESS, /* a memfd that holds a struct keeper_spawn_args */
	KEEPER_FD_REPORT, /* a pipe: gets a struct keeper_failure, or closes at the exec */
	KEEPER_SPAWN_FDS,
};

struct keeper_packet {
	uint32_t version, type;
	char id[ID_SIZE];
	struct process process;
	struct exit_info exit_info;
	int64_t started_at;
	union {
		int32_t error;
		uint32_t flags;
	};
	char text[PATH_MAX]; /* sent up to its NUL */
};
static_assert(offsetof(struct keeper_packet, text) == 84, "the layout is frozen");

/* Followed by NUL-terminated strings: the directory, the ticket (or ""), the arguments and the
 * environment; and then optionally by the tail. A ticket is a file that the child must unlink
 * itself, or it does not exec. So a client can cancel a spawn by unlinking the ticket first, even
 * if the daemons hang. */
struct keeper_spawn_args {
	uint32_t argument_count, variable_count, umask;
};
/* Each is 0 for none. */
struct keeper_spawn_tail {
	int32_t caller;           /* the process whose priority and limits the child inherits */
	uint32_t hidden_argument; /* the index of a path to keep out of the command line */
	uint32_t has_job_control; /* the child can be suspended (kaval/keeper/job_control.h) */
};
enum { KEEPER_SPAWN_ARGS_MAX = 16 * MIB };

struct keeper_failure {
	enum {
		KEEPER_FAILED_SETUP,
		KEEPER_FAILED_DIRECTORY,
		KEEPER_FAILED_EXEC,
		KEEPER_WITHDRAWN,
		KEEPER_DIED
	} step;
	int32_t error;
};

/* text may be NULL. */
struct keeper_packet keeper_packet(enum keeper_type type, const char *text);
/* This process's HELLO. */
struct keeper_packet keeper_hello(void);
struct keeper_packet keeper_ready(bool partial);
/* A KEEPER_TERMINAL or a KEEPER_RELEASE. */
struct keeper_packet keeper_terminal_packet(enum keeper_type type, const char *id,
                                            struct process process, struct exit_info exit_info);
/* Waking a terminal gives its id a new process. Returns whether the packet describes a newer
 * process than the given one. */
bool keeper_is_newer_process(const struct keeper_packet *packet, struct process process,
                             struct exit_info exit_info);

/* Neither blocks. Both return 0 or a negative errno: -EAGAIN if they would block, -EPIPE if the
 * peer has closed, -EMFILE if the kernel dropped descriptors. */
int keeper_send(int socket, const struct keeper_packet *packet, const int *fds, size_t count);
int keeper_receive(int socket, struct keeper_packet *packet, struct fds *fds);
/* Send a PROGRAM, unless program is negative. */
int keeper_send_program(int socket, int program);
/* Whether a send that returned rc should be tried again when the socket is writable. */
bool keeper_should_retry(int rc);
/* Wait for a packet of one type, discarding the others. Can also return -ETIMEDOUT. */
int keeper_await(int socket, enum keeper_type type, int64_t deadline_ms,
                 struct keeper_packet *packet);

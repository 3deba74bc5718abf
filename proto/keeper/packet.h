/* packet.h: the keeper's protocol. The keeper links libc alone, so it speaks fixed structs over a
 * SOCK_SEQPACKET socket. The struct and the types up to KEEPER_RESULT never change, so any client
 * can name, upgrade and stop any keeper.
 *
 * The keeper greets each connection with HELLO, and says READY whenever it holds every terminal and
 * a worker serves. It has a *link* to each of the other two daemons, over which all three come to
 * hold every terminal. On a new link each side sends a PROGRAM, a TERMINAL for all that it holds,
 * and READY; so whichever of the two is new gets refilled by the other. After that the keeper sends
 * a TERMINAL whenever one starts or ends, and passes the worker's RELEASE on to padi. Whoever does
 * not know a type of packet ignores it. */
#pragma once
#include <assert.h>
#include <limits.h>

#include "proto/lib/ending.h"
#include "proto/lib/id.h"
#include "proto/lib/process.h"
#include "proto/wire/fdpass.h"

enum { KEEPER_VERSION = 1 };

enum keeper_type {
	KEEPER_HELLO = 1,      /* process.pid, started_at, flags; text is the build */
	KEEPER_READY,          /* flags */
	KEEPER_UPGRADE_WORKER, /* text is the directory of the new programs */
	KEEPER_UPGRADE_SELF,   /* likewise; success shows as the connection closing */
	KEEPER_STOP,      /* refused while a terminal lives. To padi: save all, then ask for it */
	KEEPER_RESULT,    /* error; text says why */
	KEEPER_TERMINAL,  /* id, process, ending; descriptors as in enum keeper_fd */
	KEEPER_SPAWN,     /* id; descriptors as in enum keeper_fd */
	KEEPER_RELEASE,   /* id: close it */
	KEEPER_LINK = 11, /* flags. From padi: make this connection its link. Sent back if it is */
	KEEPER_PROGRAM,   /* a descriptor: the program of the daemon that is at neither end */
};

enum keeper_flag {
	KEEPER_UNMANAGED = 1,    /* the sender is no service: if it dies, start another */
	KEEPER_PARTIAL = 2,      /* another daemon may hold terminals that the sender lacks */
	KEEPER_HAS_WATCHDOG = 4, /* the sender replaces daemons that hang */
};

enum keeper_fd {
	KEEPER_FD_MASTER,
	KEEPER_FD_STORE,
	KEEPER_FD_PROCESS, /* a pidfd */
	KEEPER_TERMINAL_FDS,
	KEEPER_FD_RECIPE = KEEPER_FD_PROCESS, /* a file that holds a struct keeper_recipe */
	KEEPER_FD_REPORT, /* a pipe: gets a struct keeper_failure, or closes at the exec */
	KEEPER_SPAWN_FDS,
};

struct keeper_packet {
	uint32_t version, type;
	char id[ID_SIZE];
	struct process process;
	struct ending ending;
	int64_t started_at;
	union {
		int32_t error;
		uint32_t flags;
	};
	char text[PATH_MAX]; /* sent up to its NUL */
};
static_assert(offsetof(struct keeper_packet, text) == 84, "the layout is frozen");

/* Followed by NUL-ended strings: the directory, the ticket (or ""), the arguments, the environment;
 * and then optionally by the tail. A ticket is a file that the child must be the one to remove, or
 * it does not start. So whoever asked can withdraw, by removing it first, whatever state the
 * daemons are in. */
struct keeper_recipe {
	uint32_t argument_count, variable_count, umask;
};
/* Each is 0 for none. */
struct keeper_recipe_tail {
	int32_t caller;           /* the process whose priority and limits the child takes */
	uint32_t hidden_argument; /* one that names a file, and is to be kept out of the command
	                             line */
};
enum { KEEPER_RECIPE_MAX = 16 * MIB };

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
struct keeper_packet keeper_about(enum keeper_type type, const char *id, struct process process,
                                  struct ending ending);
/* A wake gives an id a new process. Whether the packet tells of a later one than that. */
bool keeper_tells_of_later(const struct keeper_packet *packet, struct process process,
                           struct ending ending);

/* Neither waits. Both return 0 or a negative errno: -EAGAIN for "not now", -EPIPE for the end,
 * -EMFILE if descriptors were lost on the way. */
int keeper_send(int socket, const struct keeper_packet *packet, const int *fds, size_t count);
int keeper_receive(int socket, struct keeper_packet *packet, struct fds *fds);
/* Wait for a packet of one type, passing over the others. Also -ETIMEDOUT. */
int keeper_await(int socket, enum keeper_type type, int64_t deadline_ms,
                 struct keeper_packet *packet);

/* daemons.h: find out what runs under a state root, by calls that every version has. */
#pragma once
#include "clients/common/command.h"

enum { DAEMONS_ANSWER_MS = 2000 }; /* for a daemon that should be serving already */
enum { BUILD_SIZE = 65 };

struct daemon_state {
	pid_t pid;              /* 0 if it is not running */
	char build[BUILD_SIZE]; /* empty if it does not answer */
	int64_t started_at;
	bool is_ready;     /* of a keeper: it holds every terminal, and has a worker */
	bool has_watchdog; /* of a keeper */
	int64_t terminals; /* running ones; -1 if the daemon does not say */
};

/* The root behind the invocation's endpoint. NULL on failure. */
struct root *daemons_root(struct invocation *in, struct error *err);
struct daemon_state daemons_ask(struct endpoint *endpoint, enum daemon daemon, int timeout_ms);
/* Wait until every running daemon answers; those that hang are replaced meanwhile. After a time it
 * gives up silently, and the next call reports the fault. */
void daemons_await_answers(struct root *root);
/* Run the daemon's program beside this kolu with --version, which also checks that it starts. */
int daemons_build_on_disk(enum daemon daemon, char build[static BUILD_SIZE], struct error *err);

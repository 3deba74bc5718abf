/* daemons.h: what runs under a state root. It uses only what no version changes. */
#pragma once
#include "clients/common/command.h"

enum { DAEMONS_ANSWER_MS = 2000 }; /* for one that should be serving already */
enum { BUILD_SIZE = 65 };

struct daemon_state {
	pid_t pid;              /* 0 if it is not running */
	char build[BUILD_SIZE]; /* empty if it does not answer */
	int64_t started_at;
	bool is_ready;     /* of a keeper: it holds every terminal, and has a worker */
	bool has_watchdog; /* of a keeper */
	int64_t terminals; /* those that live; -1 if it does not say */
};

/* The root behind the invocation's endpoint. NULL on failure. */
struct root *daemons_root(struct invocation *in, struct error *err);
struct daemon_state daemons_ask(struct endpoint *endpoint, enum daemon daemon, int patience_ms);
/* Wait until each that runs answers, while those that hang are replaced. It gives up in the end,
 * and the call that follows says which is at fault. */
void daemons_await_answers(struct root *root);
/* The build of the daemon's program beside this kolu. Asking it is also a check that it runs. */
int daemons_build_on_disk(enum daemon daemon, char build[static BUILD_SIZE], struct error *err);

/* Append the variables that the process was started with. */
void daemons_environment(pid_t pid, struct strv *out);

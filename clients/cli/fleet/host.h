/* host.h: a window's connections to one machine's daemons, and its copy of their listing.
 *
 * Once a host is *followed*, one call at a time waits for the listing to change. The host is
 * CONNECTING until the first answer, and then UP. A failure makes it DOWN, and it is tried again
 * after a back-off; but not after a refused login, which servers may count against the user. */
#pragma once
#include "clients/cli/overview.h"
#include "clients/common/padi_link.h"

struct host {
	char *name;
	struct endpoint *endpoint;
	struct endpoint own_endpoint; /* unless it is the command line's */
	struct padi_link padi;
	struct async_rpc kaval; /* for whichever of its terminals the window shows */
	bool has_shared_login;

	enum { HOST_UNFOLLOWED, HOST_CONNECTING, HOST_UP, HOST_DOWN } state;
	struct error problem; /* while DOWN */
	int64_t retry_ms;     /* likewise; INT64_MAX for never */
	bool was_refused;     /* likewise; by a padi that could be reached */
	int failures;

	struct overview **terminals; /* sorted by id; stale unless it is UP */
	size_t count;
	uint64_t revision; /* of the state and the listing */
	int64_t cursor;
	int64_t first_at, clock_offset_ms; /* its time at the first answer; its lead over ours */
};

/* Borrows the endpoint. With NULL it makes its own, for that ssh host, or else this machine. */
struct host *host_new(struct endpoint *endpoint, const char *ssh_host);
void host_free(struct host *h);

void host_follow(struct host *h);
/* Try a host that is down again now, and start its daemons or copy kolu there if need be. */
void host_retry(struct host *h);
void host_step(struct host *h);
int64_t host_due_ms(const struct host *h);

/* NULL if it is not listed. */
const struct overview *host_last_known(const struct host *h, const char *id);
/* The same, but NULL too while the host is not up. */
const struct overview *host_find(const struct host *h, const char *id);
int64_t host_now(const struct host *h);
/* Add the environment that a terminal which is started there inherits. */
void host_pack_caller(struct host *h, struct pack *args);
/* Tell padi that a person has seen the terminal, if it needs one. */
void host_mark_seen(struct host *h, const char *id);

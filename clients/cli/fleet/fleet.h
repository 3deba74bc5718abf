/* fleet.h: all the hosts that a window knows. The first is the command line's. Once it follows the
 * fleet, this machine and the listed hosts come after that. */
#pragma once
#include "clients/cli/fleet/host.h"

struct fleet {
	struct host **hosts;
	size_t count;
	struct error list_problem; /* why the list of hosts could not be read */
};

/* A terminal on a host. It may have gone since. */
struct place {
	struct host *host; /* NULL for none */
	char id[ID_SIZE];
};

struct place place_of(struct host *host, const char *id);
bool place_equal(const struct place *a, const struct place *b);
/* NULL unless its host lists it now. */
const struct overview *place_find(const struct place *p);

/* Takes over padi's connection, if that is open. */
void fleet_open(struct fleet *f, struct rpc_client *padi);
void fleet_close(struct fleet *f);
void fleet_add_listed(struct fleet *f);
/* Add this machine and the listed hosts, and follow them all. */
void fleet_follow(struct fleet *f);
/* The host of that ssh name, which is added and followed if it is new. */
struct host *fleet_ssh_host(struct fleet *f, const char *name);

/* It changes whenever a host's state or listing does. */
uint64_t fleet_revision(const struct fleet *f);
/* The terminals that need a person, the most urgent first. Returns their count. The caller frees.
 */
size_t fleet_needing_person(const struct fleet *f, struct place **out);
/* The terminal's label, after its host's name if there is any other host. The caller frees. */
char *fleet_describe(const struct fleet *f, const struct place *p);

enum { HOST_POLL_FDS = 2 };
/* For HOST_POLL_FDS entries for each host. */
void fleet_prepare(struct fleet *f, struct pollfd *polled);
void fleet_handle(struct fleet *f, const struct pollfd *polled);
/* in_use is the connection to kaval that a stream reads, or NULL. */
void fleet_step(struct fleet *f, const struct async_rpc *in_use);
int64_t fleet_due_ms(const struct fleet *f);

/* all_hosts.h: one call to this machine's padi and to each listed host's at once, for --all-hosts.
 */
#pragma once
#include "clients/cli/fleet/fleet.h"
#include "clients/common/command.h"

/* clang-format off */
#define ALL_HOSTS_FLAG { "all-hosts", NULL, "also on each host of `kolu host ls`", false }
#define HOST_TIMEOUT_FLAG \
	{ "timeout", "D", "with --all-hosts, leave out a host after this long (default: 2s)", false }
/* clang-format on */

/* What stands for this machine in JSON and in piped output. */
#define LOCAL_HOST "local"

/* Refuses --all-hosts with --host, and --timeout without it. */
int all_hosts_check(const struct invocation *in, struct error *err);

/* `each` gets the answers as they come. A host that fails or is late is named on stderr and left
 * out; only a failure on this machine fails the call. */
typedef void all_hosts_answer(void *context, const struct host *host, value *result);
int all_hosts_call(struct invocation *in, enum verb_id verb, struct pack *args,
                   all_hosts_answer *each, void *context, struct error *err);

const char *all_hosts_key(const struct host *host);
/* Add the entries of map, after `host`, to the open map. */
void all_hosts_pack(struct pack *out, const char *host, value *map);
/* Add each map of a list in that way to the open list. */
void all_hosts_pack_list(struct pack *out, const struct host *host, value *list);

#include <inttypes.h>

#include "clients/common/arguments.h"
#include "clients/common/output.h"
#include "clients/remote/census.h"
#include "clients/remote/hint.h"
#include "clients/remote/hosts.h"
#include "proto/lib/build.h"
#include "proto/lib/utf8.h"

static const char *state_name(const struct census_answer *a)
{
	return !a->why.kind ? "up" : a->why.kind == ERR_HOST_BARE ? "bare" : "down";
}

static bool awaits_upgrade(const struct census_answer *a)
{
	return *a->build && !streq(a->build, build_id);
}

static void pack_answer(const struct census_answer *a, struct pack *json)
{
	pack_str(json, "host", a->host);
	pack_str(json, "state", state_name(a));
	if (a->why.kind) {
		pack_map(json, "reason");
		pack_str(json, "kind", error_kind_name(a->why.kind));
		pack_str(json, "message", a->why.message);
		pack_end(json);
		return;
	}
	pack_int(json, "terminals", a->terminals);
	pack_int(json, "working", a->working);
	pack_int(json, "awaiting", a->awaiting);
	pack_str(json, "build", *a->build ? a->build : NULL);
	pack_int(json, "parked", a->parked);
	if (awaits_upgrade(a))
		pack_str(json, "upgradeWaiting", build_id);
}

static void print_json(const struct census_answer *answers, size_t count)
{
	AUTO(pack_free) struct pack json = { 0 };
	AUTO(inbox_free) struct inbox inbox = inbox_new(false);
	AUTO(message_free) struct message m = { 0 };

	pack_list(&json, "hosts");
	for (size_t i = 0; i < count; i++) {
		pack_map(&json, NULL);
		pack_answer(&answers[i], &json);
		pack_end(&json);
	}
	message_result(&inbox.data, 0, &json);
	if (inbox_next(&inbox, &m) == 0)
		output_json(value_get(m.body, "hosts"));
}

static void print_row(int width, const char *host, const char *rest)
{
	AUTO(freep) char *row = xasprintf("%-*s  %s", width, host, rest);
	AUTO(buf_free) struct buf line = { 0 };

	utf8_printable(&line, bytes_of(row));
	output_line(buf_bytes(&line));
}

static void add_counts(const struct census_answer *a, struct buf *out)
{
	bool has_notes = a->parked || awaits_upgrade(a);

	buf_printf(out, "%-9" PRId64 "  %-7" PRId64 "  %-*" PRId64, a->terminals, a->working,
	           has_notes ? (int)strlen("AWAITING") : 0, a->awaiting);
	if (a->parked)
		buf_printf(out, "  %" PRId64 " parked: `kolu restore`", a->parked);
	if (awaits_upgrade(a))
		buf_puts(out, "  another build: `kolu upgrade`");
}

static void print_answer(int width, const struct census_answer *a)
{
	AUTO(freep) char *prefix = xasprintf("%s: ", a->host);
	const char *why =
	        a->why.message + (starts_with(a->why.message, prefix) ? strlen(prefix) : 0);
	AUTO(buf_free) struct buf rest = { 0 };

	buf_printf(&rest, "%-5s  ", state_name(a));
	if (a->why.kind)
		buf_puts(&rest, why);
	else
		add_counts(a, &rest);
	AUTO(freep) char *aimed = hint_aim(a->host, buf_str(&rest));
	print_row(width, a->host, aimed);
}

/* Rows are printed as they come, so that a slow host holds none back. */
static int list(struct invocation *in, struct error *err)
{
	AUTO(strv_free) struct strv hosts = { 0 };
	bool json = flag_value(in, "json");
	int width = strlen("HOST");

	if (hosts_load(&hosts, err) < 0)
		return -1;
	for (size_t i = 0; i < hosts.count; i++)
		width = MAX(width, (int)strlen(hosts.items[i]));
	struct census *census = census_start(&hosts);
	if (!json && hosts.count)
		print_row(width, "HOST", "STATE  TERMINALS  WORKING  AWAITING");
	else if (!json)
		output_line(bytes_of("no hosts."));
	for (const struct census_answer *a; (a = census_next(census));)
		if (!json)
			print_answer(width, a);
	if (json)
		print_json(census_answers(census), hosts.count);
	census_free(census);
	return 0;
}

/* A host that cannot be reached now is listed all the same. */
static int add(const struct invocation *in, const char *host, struct error *err)
{
	struct endpoint endpoint;
	struct error why;

	if (endpoint_choose(NULL, NULL, host, &endpoint, err) < 0)
		return -1;
	int added = hosts_set(host, true, err);
	if (added < 0)
		return -1;
	output_trailer(in, added ? "added %s" : "%s was listed already", host);
	AUTO(link_close) struct link padi = link_new(&endpoint, DAEMON_PADI);
	padi.starting = START_NEVER;
	if (link_open(&padi, &why) < 0 && why.kind != ERR_NOT_RUNNING)
		output_complaint("%s", why.message);
	return 0;
}

static int forget(const struct invocation *in, const char *host, struct error *err)
{
	int removed = hosts_set(host, false, err);

	if (removed == 0)
		return FAIL(err, ERR_USAGE, "'%.80s' is not listed; see `kolu host ls`", host);
	if (removed > 0)
		output_trailer(in, "removed %s; whatever runs there runs on", host);
	return MIN(removed, 0);
}

static int run(struct invocation *in, struct error *err)
{
	const char *action = in->words.items[0], *host = in->words.items[1];

	if (flag_value(in, "host"))
		return FAIL(err, ERR_USAGE,
		            "the list of hosts is this machine's; leave out --host");
	if (streq(action, "ls") && !host)
		return list(in, err);
	if (streq(action, "add") && host)
		return add(in, host, err);
	if (streq(action, "rm") && host)
		return forget(in, host, err);
	return FAIL(err, ERR_USAGE, "usage: kolu host add HOST | rm HOST | ls");
}

COMMAND(host) = {
	.name = "host",
	.order = { GROUP_REMOTE, 20 },
	.words = { "add HOST | rm HOST | ls", .min = 1, .max = 2 },
	.summary = "Keep a list of hosts, and see how all of them are doing",
	.details =
	        "HOST is an alias from your ssh config, or user@host. add copies kolu there. rm\n"
	        "ends nothing. --host works with any host, listed or not.",
	.example = "kolu host add build-box && kolu host ls",
	.flags = FLAGS(JSON_FLAG),
	.run = run,
};

#include "clients/cli/fleet/all_hosts.h"

#include "clients/common/output.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"

#define TIMEOUT_MS clock_env_ms("KOLU_TEST_ALL_HOSTS_MS", 2000)

struct host_query {
	const struct host *host;
	all_hosts_answer *each;
	void *context;
	bool is_over;
	struct error error;
};

int all_hosts_check(const struct invocation *in, struct error *err)
{
	if (flag_value(in, "all-hosts") && flag_value(in, "host"))
		return FAIL(err, ERR_USAGE, "give --all-hosts or --host, not both");
	if (flag_value(in, "timeout") && !flag_value(in, "all-hosts"))
		return FAIL(err, ERR_USAGE, "--timeout needs --all-hosts");
	return 0;
}

const char *all_hosts_key(const struct host *host)
{
	return endpoint_sees_caller(host->endpoint) ? LOCAL_HOST : host->name;
}

void all_hosts_pack(struct pack *out, const char *host, value *map)
{
	pack_str(out, "host", host);
	for (size_t i = 0; map && map->type == MSGPACK_OBJECT_MAP && i < map->via.map.size; i++) {
		AUTO(freep) char *key = value_strdup(&map->via.map.ptr[i].key, NULL);

		/* A host must not be able to pass its terminals off as another's. */
		if (key && !streq(key, "host"))
			pack_value(out, key, &map->via.map.ptr[i].val);
	}
}

void all_hosts_pack_list(struct pack *out, const struct host *host, value *list)
{
	for (size_t i = 0; i < value_count(list); i++) {
		pack_map(out, NULL);
		all_hosts_pack(out, all_hosts_key(host), value_at(list, i));
		pack_end(out);
	}
}

static void on_answer(void *context, struct message *reply, const struct error *err)
{
	struct host_query *q = context;

	q->is_over = true;
	if (!err)
		q->each(q->context, q->host, reply->body);
	else if (endpoint_sees_caller(q->host->endpoint))
		q->error = *err;
	else if (starts_with(err->message, q->host->name))
		output_complaint("left out %s", err->message);
	else
		output_complaint("left out %s: %s", q->host->name, err->message);
}

static void await_answers(struct fleet *f, const struct host_query *queries, int64_t deadline_ms)
{
	AUTO(freep) struct pollfd *polled = xcalloc(HOST_POLL_FDS * f->count, sizeof *polled);

	for (size_t first_open = 0;;) {
		while (first_open < f->count && queries[first_open].is_over)
			first_open++;
		if (first_open == f->count || (first_open && !clock_left_ms(deadline_ms)))
			return;
		fleet_prepare(f, polled);
		poll(polled, HOST_POLL_FDS * f->count,
		     clock_left_ms(MIN(fleet_due_ms(f), first_open ? deadline_ms : INT64_MAX)));
		fleet_handle(f, polled);
		fleet_step(f, NULL);
	}
}

int all_hosts_call(struct invocation *in, enum verb_id verb, struct pack *args,
                   all_hosts_answer *each, void *context, struct error *err)
{
	int64_t timeout_ms = TIMEOUT_MS;

	if (flag_duration(in, "timeout", 1, &timeout_ms, err) < 0 || rpc_open(&in->padi, err) < 0)
		return -1;
	AUTO(fleet_close) struct fleet f;

	fd_limit_raise();
	fleet_open(&f, &in->padi);
	fleet_add_listed(&f);
	if (f.list_problem.kind)
		return FAIL(err, f.list_problem.kind, "%s", f.list_problem.message);
	AUTO(freep) struct host_query *queries = xcalloc(f.count, sizeof *queries);

	for (size_t i = 0; i < f.count; i++) {
		struct pack copy = *args;

		copy.out = (struct buf){ 0 };
		buf_add(&copy.out, args->out.ptr, args->out.len);
		queries[i] = (struct host_query){ f.hosts[i], each, context, .is_over = false };
		if (f.hosts[i]->state == HOST_DOWN)
			on_answer(&queries[i], NULL, &f.hosts[i]->problem);
		else
			padi_link_call(&f.hosts[i]->padi, verb, &copy, on_answer, &queries[i]);
		pack_free(&copy);
	}
	await_answers(&f, queries, clock_now_ms() + timeout_ms);
	for (size_t i = 0; i < f.count; i++)
		if (!queries[i].is_over)
			output_complaint("left out %s: no answer yet; --timeout waits longer",
			                 f.hosts[i]->name);
	*err = queries[0].error;
	return err->kind ? -1 : 0;
}

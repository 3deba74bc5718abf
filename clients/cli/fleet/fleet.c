#include "clients/cli/fleet/fleet.h"

#include "clients/remote/hosts.h"

struct place place_of(struct host *host, const char *id)
{
	struct place p = { .host = host };

	id_copy(p.id, id);
	return p;
}

bool place_equal(const struct place *a, const struct place *b)
{
	return a->host == b->host && streq(a->id, b->id);
}

const struct overview *place_find(const struct place *p)
{
	return p->host ? host_find(p->host, p->id) : NULL;
}

static struct host *add_host(struct fleet *f, struct host *h)
{
	f->hosts = xgrow(f->hosts, f->count, sizeof(void *));
	return f->hosts[f->count++] = h;
}

void fleet_open(struct fleet *f, struct rpc_client *padi)
{
	*f = (struct fleet){ 0 };
	struct host *first = add_host(f, host_new(padi->endpoint, NULL));

	if (padi->fd >= 0)
		async_rpc_adopt(&first->padi.rpc, padi);
}

void fleet_close(struct fleet *f)
{
	for (size_t i = 0; i < f->count; i++)
		host_free(f->hosts[i]);
	free(f->hosts);
}

/* name is NULL for this machine. */
static struct host *find_or_add(struct fleet *f, const char *name)
{
	for (size_t i = 0; i < f->count; i++)
		if (streq_ptr(f->hosts[i]->endpoint->remote.host, name))
			return f->hosts[i];
	return add_host(f, host_new(NULL, name));
}

struct host *fleet_ssh_host(struct fleet *f, const char *name)
{
	struct host *h = find_or_add(f, name);

	host_follow(h);
	return h;
}

void fleet_add_listed(struct fleet *f)
{
	AUTO(strv_free) struct strv names = { 0 };

	hosts_load(&names, &f->list_problem);
	for (size_t i = 0; i < names.count; i++)
		find_or_add(f, names.items[i]);
}

void fleet_follow(struct fleet *f)
{
	find_or_add(f, NULL);
	fleet_add_listed(f);
	for (size_t i = 0; i < f->count; i++)
		host_follow(f->hosts[i]);
}

uint64_t fleet_revision(const struct fleet *f)
{
	uint64_t sum = f->count;

	for (size_t i = 0; i < f->count; i++)
		sum += f->hosts[i]->revision;
	return sum;
}

/* Questions, then trouble, then finishes; in each, the one that has waited longest. */
static int compare_urgency(const void *left, const void *right)
{
	const struct place *x = left, *y = right;
	const struct overview *a = place_find(x), *b = place_find(y);
	int rank_a = (a->state > SHOWN_QUESTION) + (a->state == SHOWN_FINISHED);
	int rank_b = (b->state > SHOWN_QUESTION) + (b->state == SHOWN_FINISHED);

	if (rank_a != rank_b)
		return rank_a - rank_b;
	return a->since != b->since ? (a->since < b->since ? -1 : 1) : strcmp(a->id, b->id);
}

/* One machine can be listed under two names. */
static bool is_on_earlier_host(const struct fleet *f, size_t index, const char *id)
{
	while (index--)
		if (host_find(f->hosts[index], id))
			return true;
	return false;
}

size_t fleet_needing_person(const struct fleet *f, struct place **out)
{
	size_t count = 0;

	*out = NULL;
	for (size_t i = 0; i < f->count; i++) {
		struct host *h = f->hosts[i];

		for (size_t k = 0; h->state == HOST_UP && k < h->count; k++) {
			const struct overview *o = h->terminals[k];

			if (!overview_needs_person(o) || is_on_earlier_host(f, i, o->id))
				continue;
			*out = xgrow(*out, count, sizeof **out);
			(*out)[count++] = place_of(h, o->id);
		}
	}
	if (count)
		qsort(*out, count, sizeof **out, compare_urgency);
	return count;
}

char *fleet_describe(const struct fleet *f, const struct place *p)
{
	const struct overview *o = host_last_known(p->host, p->id);
	bool names_host = f->count > 1 || !endpoint_sees_caller(p->host->endpoint);

	return xasprintf("%s%s%.*s", names_host ? p->host->name : "", names_host ? ": " : "",
	                 o ? INT32_MAX : 8, o ? o->label : p->id);
}

void fleet_prepare(struct fleet *f, struct pollfd *polled)
{
	for (size_t i = 0; i < f->count; i++) {
		*polled++ = async_rpc_prepare(&f->hosts[i]->kaval);
		*polled++ = async_rpc_prepare(&f->hosts[i]->padi.rpc);
	}
}

void fleet_handle(struct fleet *f, const struct pollfd *polled)
{
	for (size_t i = 0; i < f->count; i++) {
		async_rpc_handle(&f->hosts[i]->kaval, polled++->revents);
		async_rpc_handle(&f->hosts[i]->padi.rpc, polled++->revents);
	}
}

/* What is left of a stream that has ended. A kaval that refuses view_detach still has a viewer. */
static void discard_messages(struct async_rpc *kaval)
{
	struct message m = { 0 };
	struct error ignored;

	for (; async_rpc_next(kaval, &m, &ignored) > 0; message_free(&m))
		if (m.error)
			async_rpc_close(kaval);
}

void fleet_step(struct fleet *f, const struct async_rpc *in_use)
{
	for (size_t i = 0; i < f->count; i++) {
		host_step(f->hosts[i]);
		if (&f->hosts[i]->kaval != in_use)
			discard_messages(&f->hosts[i]->kaval);
	}
}

int64_t fleet_due_ms(const struct fleet *f)
{
	int64_t due_ms = INT64_MAX;

	for (size_t i = 0; i < f->count; i++)
		due_ms = MIN(due_ms, host_due_ms(f->hosts[i]));
	return due_ms;
}

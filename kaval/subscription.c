#include "kaval/subscription.h"

#include "kaval/store_alloc.h"
#include "proto/lib/fd.h"

struct subscriber {
	TAILQ_ENTRY(subscriber) entry;
	struct client *client;
	struct call *call; /* answered once every terminal has been sent; then NULL */
	uint64_t announce_seq, change_seq;
};

static TAILQ_HEAD(, subscriber) subscribers = TAILQ_HEAD_INITIALIZER(subscribers);
static uint64_t announce_seq, change_seq;

/* Returns the descriptor to send along, or a negative errno. */
static int describe(const struct terminal *t, struct pack *out)
{
	pack_str(out, "id", t->id);
	pack_int(out, "pid", t->process.pid);
	pack_int(out, "startTicks", (int64_t)t->process.start_ticks);
	pack_exit(out, "exit", t->store->exit_info);
	pack_bool(out, "fd", true);
	return store_reopen_read_only(t->fds[KEEPER_FD_STORE]);
}

static void send_changes(struct subscriber *s)
{
	AUTO(pack_free) struct pack out = { 0 };
	const struct terminal *t;

	if (s->change_seq == change_seq || peer_busy(s->client->peer))
		return;
	pack_list(&out, "ids");
	TAILQ_FOREACH(t, &terminals, entry)
		if (t->change_seq > s->change_seq)
			pack_str(&out, NULL, t->id);
	s->change_seq = change_seq;
	peer_notify(s->client->peer, "stirred", &out, -1);
}

static void catch_up(struct subscriber *s)
{
	const struct terminal *t;

	TAILQ_FOREACH(t, &terminals, entry) {
		if (t->announce_seq <= s->announce_seq)
			continue;
		if (peer_busy(s->client->peer))
			return;
		AUTO(pack_free) struct pack out = { 0 };
		AUTO(closep) int fd = describe(t, &out);
		if (fd < 0) { /* else the subscriber would take the list for complete */
			peer_close(s->client->peer, strerror(-fd));
			return;
		}
		peer_notify(s->client->peer, "terminal", &out, fd);
		s->announce_seq = t->announce_seq;
	}
	if (s->call)
		call_reply(s->call, NULL);
	s->call = NULL;
	send_changes(s);
}

void subscription_notify(struct terminal *t)
{
	struct subscriber *s;

	t->change_seq = ++change_seq;
	TAILQ_FOREACH(s, &subscribers, entry)
		catch_up(s);
}

void subscription_notify_backlog(const struct terminal *t)
{
	const struct subscriber *s;

	TAILQ_FOREACH(s, &subscribers, entry) {
		AUTO(pack_free) struct pack out = { 0 };

		pack_str(&out, "id", t->id);
		if (!peer_busy(s->client->peer))
			peer_notify(s->client->peer, "backlog", &out, -1);
	}
}

void subscription_announce(struct terminal *t)
{
	struct subscriber *s;

	t->announce_seq = ++announce_seq;
	TAILQ_REMOVE(&terminals, t, entry);
	TAILQ_INSERT_TAIL(&terminals, t, entry);
	TAILQ_FOREACH(s, &subscribers, entry)
		catch_up(s);
}

void subscription_reply(const struct terminal *t, struct call *call)
{
	AUTO(pack_free) struct pack out = { 0 };
	AUTO(closep) int fd = describe(t, &out);

	if (fd < 0)
		call_fail(call, ERR_SYSTEM, "cannot pass on the screen store: %s", strerror(-fd));
	else
		call_reply_fd(call, &out, fd);
}

static struct subscriber *find(const struct client *client)
{
	struct subscriber *s;

	TAILQ_FOREACH(s, &subscribers, entry)
		if (s->client == client)
			break;
	return s;
}

void subscription_add(struct call *call)
{
	if (find(call->client)) {
		call_fail(call, ERR_SUBSCRIBED, "this connection is already subscribed");
		return;
	}
	struct subscriber *s = xcalloc(1, sizeof *s);
	*s = (struct subscriber){ .client = call->client, .call = call, .change_seq = change_seq };
	TAILQ_INSERT_TAIL(&subscribers, s, entry);
	catch_up(s);
}

void subscription_drained(struct client *client)
{
	struct subscriber *s = find(client);

	if (s)
		catch_up(s);
}

void subscription_remove(struct client *client)
{
	struct subscriber *s = find(client);

	if (!s)
		return;
	if (s->call)
		call_reply(s->call, NULL);
	TAILQ_REMOVE(&subscribers, s, entry);
	free(s);
}

#include "clients/remote/census.h"

#include <pthread.h>

#include "clients/common/link.h"
#include "clients/remote/helper.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/verbs/phase.h"

enum { ANSWER_MS = 10000, AT_ONCE = 256 };

struct census {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	size_t count, claimed, answered, taken, threads;
	struct census_answer *answers;
	size_t *arrivals;
};

static int ask(struct census_answer *a, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(message_free) struct message reply = { 0 };
	struct endpoint endpoint;

	if (endpoint_choose(NULL, NULL, a->host, &endpoint, err) < 0)
		return -1;
	endpoint.remote.attended = false;
	endpoint.remote.copies_nothing = true;
	AUTO(link_close) struct link padi = link_new(&endpoint, DAEMON_PADI);
	padi.read_only = true;
	padi.fd = endpoint_dial(&endpoint, DAEMON_PADI, START_IF_KEPT, clock_now_ms() + ANSWER_MS,
	                        err);
	if (padi.fd < 0 && err->kind == ERR_USAGE) /* its kolu is too old for that */
		padi.fd = endpoint_dial(&endpoint, DAEMON_PADI, START_IF_TERMINALS,
		                        clock_now_ms() + ANSWER_MS, err);
	if (padi.fd < 0)
		return err->kind == ERR_NOT_RUNNING ? 0 : -1;
	pack_bool(&args, "brief", true);
	if (link_call_once(&padi, VERB_LIST, &args, clock_now_ms() + ANSWER_MS, &reply, err) < 0)
		return -1;

	struct bytes build = value_bytes(padi.hello.body, "build");
	value *terminals = value_get(reply.body, "terminals");
	memcpy(a->build, build.ptr, MIN(build.len, sizeof a->build - 1));
	a->terminals = (int64_t)value_count(terminals);
	for (size_t i = 0; i < value_count(terminals); i++) {
		value *agent = value_get(value_at(terminals, i), "agent");
		enum phase phase = phase_of_state(value_bytes(agent, "state"));

		a->parked += value_is(value_at(terminals, i), "state", "parked");
		a->working += phase == PHASE_WORKING;
		a->awaiting += phase == PHASE_AWAITING;
	}
	return 0;
}

static void *work(void *context)
{
	struct census *s = context;
	struct error err;

	pthread_mutex_lock(&s->lock);
	while (s->claimed < s->count) {
		size_t i = s->claimed++;

		pthread_mutex_unlock(&s->lock);
		if (ask(&s->answers[i], &err) < 0)
			s->answers[i].why = err;
		pthread_mutex_lock(&s->lock);
		s->arrivals[s->answered++] = i;
		pthread_cond_signal(&s->changed);
	}
	s->threads--;
	pthread_cond_signal(&s->changed);
	pthread_mutex_unlock(&s->lock);
	return NULL;
}

struct census *census_start(const struct strv *hosts)
{
	struct census *s = xcalloc(1, sizeof *s);
	size_t threads = MIN(hosts->count, AT_ONCE);

	*s = (struct census){
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.count = hosts->count,
		.threads = threads,
		.answers = xcalloc(hosts->count + 1, sizeof *s->answers),
		.arrivals = xcalloc(hosts->count + 1, sizeof *s->arrivals),
	};
	for (size_t i = 0; i < hosts->count; i++)
		s->answers[i].host = hosts->items[i];
	fd_limit_raise();
	while (threads--)
		helper_thread(work, s);
	return s;
}

const struct census_answer *census_next(struct census *s)
{
	pthread_mutex_lock(&s->lock);
	while (s->taken == s->answered && s->threads)
		pthread_cond_wait(&s->changed, &s->lock);
	const struct census_answer *next =
	        s->taken < s->answered ? &s->answers[s->arrivals[s->taken++]] : NULL;
	pthread_mutex_unlock(&s->lock);
	return next;
}

const struct census_answer *census_answers(const struct census *s)
{
	return s->answers;
}

void census_free(struct census *s)
{
	free(s->answers);
	free(s->arrivals);
	free(s);
}

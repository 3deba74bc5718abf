#include "padi/authored/record.h"

void record_free(struct record *r)
{
	free(r->name);
	free(r->intent);
	free(r->parent_id);
	strv_free(&r->argv);
	strv_free(&r->env);
	free(r->start_directory);
	free(r->saved.directory);
	*r = (struct record){ 0 };
}

static struct strv strv_dup(const struct strv *v)
{
	struct strv copy = { 0 };

	for (size_t i = 0; i < v->count; i++)
		strv_add(&copy, v->items[i]);
	return copy;
}

struct record record_dup(const struct record *r)
{
	struct record copy = *r;

	copy.name = xstrdup(r->name);
	copy.intent = xstrdup(r->intent);
	copy.parent_id = xstrdup(r->parent_id);
	copy.argv = strv_dup(&r->argv);
	copy.env = strv_dup(&r->env);
	copy.start_directory = xstrdup(r->start_directory);
	copy.saved.directory = xstrdup(r->saved.directory);
	return copy;
}

int32_t record_pid(const struct record *r)
{
	switch (r->life.state) {
	case LIFE_STARTING:
		return 0;
	case LIFE_ACTIVE:
		return r->life.active.process.pid;
	case LIFE_PARKED:
		return r->life.parked.pid;
	case LIFE_EXITED:
		return r->life.exited.pid;
	}
	abort();
}

bool record_ended_unseen(const struct record *r)
{
	return r->launch == LAUNCH_RUN && r->life.state == LIFE_EXITED &&
	       !r->life.exited.acknowledged;
}

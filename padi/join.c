#include "padi/join.h"

/* What was seen, else what was last saved. Borrows from both. */
static struct saved latest(const struct record *r, const struct observed *o)
{
	struct saved s = r->saved;

	if (o->cols)
		s = (struct saved){ s.directory, o->cols, o->rows, o->offset, o->last_activity_at };
	if (o->directory)
		s.directory = o->directory;
	return s;
}

void join_save(struct record *r, const struct observed *o)
{
	struct saved s = latest(r, o);

	s.directory = xstrdup(s.directory);
	free(r->saved.directory);
	r->saved = s;
}

static void add_if_set(struct pack *out, const char *key, const char *text)
{
	if (text)
		pack_str(out, key, text);
}

static void add_tagged(struct pack *out, const char *key, const char *tag, const char *text)
{
	pack_map(out, key);
	pack_str(out, tag, text);
	pack_end(out);
}

static void describe_activity(const struct observed *o, struct pack *out)
{
	agent_describe(o->agent, out);
	if (*o->foreground) {
		pack_map(out, "foreground");
		pack_str(out, "name", o->foreground);
		pack_str(out, "title", o->title);
		pack_end(out);
	} else {
		pack_nil(out, "foreground");
	}
	ports_describe(o->ports, out);
}

void join_describe(const struct record *r, const struct observed *o, struct pack *out)
{
	struct saved now = latest(r, o);

	pack_str(out, "id", r->id);
	add_if_set(out, "name", r->name);
	pack_str(out, "state", record_state_name(r));
	pack_int(out, "pid", record_pid(r));
	pack_str(out, "cwd", now.directory ? now.directory : "");
	git_describe(o->git, out);
	switch (r->life.state) {
	case LIFE_STARTING:
		break;
	case LIFE_ACTIVE:
		describe_activity(o, out);
		break;
	case LIFE_PARKED:
		pack_int(out, "parkedAt", r->life.parked.at);
		break;
	case LIFE_SLEEPING:
		pack_int(out, "sleptAt", r->life.sleeping.at);
		break;
	case LIFE_EXITED:
		break;
	}
	pack_ending(out, "exit", record_ending(r));
	add_tagged(out, "location", "kind", "local");
	if (now.last_activity_at)
		pack_int(out, "lastActivityAt", now.last_activity_at);
	else
		pack_nil(out, "lastActivityAt");
	add_if_set(out, "parentId", r->parent_id);
	add_if_set(out, "intent", r->intent);
	pack_int(out, "cols", now.cols);
	pack_int(out, "rows", now.rows);
	pack_int(out, "offset", (int64_t)now.offset);
	pack_bool(out, "pinned", r->pinned);
	pack_int(out, "viewers", r->life.state == LIFE_ACTIVE ? o->viewers : 0);
}

#include "padi/base/saved_program.h"

#include "padi/base/key_values.h"
#include "padi/base/text.h"

void program_start_free(struct program_start *start)
{
	free(start->prefix);
	strv_free(&start->words);
	free(start->directory);
	free(start->path);
	free(start->refusal);
	*start = (struct program_start){ 0 };
}

void saved_program_clear(struct saved_program *p)
{
	text_set(&p->name, NULL);
	text_set(&p->command, NULL);
	text_set(&p->refusal, NULL);
	p->has_launcher = false;
}

void saved_program_free(struct saved_program *p)
{
	saved_program_clear(p);
	program_start_free(&p->start);
	*p = (struct saved_program){ 0 };
}

struct saved_program saved_program_dup(const struct saved_program *p)
{
	AUTO(strv_free) struct strv fields = saved_program_encode(p);

	return saved_program_decode(&fields);
}

struct strv saved_program_encode(const struct saved_program *p)
{
	const struct program_start *start = &p->start;
	struct strv fields = { 0 };

	key_values_add_int(&fields, "job_pid", start->job.pid);
	key_values_add_int(&fields, "job_ticks", (int64_t)start->job.start_ticks);
	key_values_add_int(&fields, "started_at", start->started_at);
	key_values_add(&fields, "prefix", start->prefix);
	key_values_add_all(&fields, "word", &start->words);
	key_values_add(&fields, "directory", start->directory);
	key_values_add(&fields, "path", start->path);
	key_values_add(&fields, "start_refusal", start->refusal);
	key_values_add_int(&fields, "owner_pid", p->owner.pid);
	key_values_add_int(&fields, "owner_ticks", (int64_t)p->owner.start_ticks);
	key_values_add_int(&fields, "reported_pid", p->reported_pid);
	key_values_add_int(&fields, "time", p->time);
	key_values_add_int(&fields, "offset", (int64_t)p->offset);
	key_values_add(&fields, "name", p->name);
	key_values_add(&fields, "command", p->command);
	key_values_add(&fields, "refusal", p->refusal);
	key_values_add_int(&fields, "is_confined", p->is_confined);
	key_values_add_int(&fields, "has_launcher", p->has_launcher);
	return fields;
}

struct saved_program saved_program_decode(const struct strv *fields)
{
	struct saved_program p = {
		.start = {
			.job = { .pid = (int32_t)key_values_int(fields, "job_pid"),
			         .start_ticks = (uint64_t)key_values_int(fields, "job_ticks") },
			.started_at = key_values_int(fields, "started_at"),
			.prefix = xstrdup(env_get(fields, "prefix")),
			.words = key_values_all(fields, "word"),
			.directory = xstrdup(env_get(fields, "directory")),
			.path = xstrdup(env_get(fields, "path")),
			.refusal = xstrdup(env_get(fields, "start_refusal")),
		},
		.owner = { .pid = (int32_t)key_values_int(fields, "owner_pid"),
		           .start_ticks = (uint64_t)key_values_int(fields, "owner_ticks") },
		.reported_pid = (int32_t)key_values_int(fields, "reported_pid"),
		.time = key_values_int(fields, "time"),
		.offset = (uint64_t)key_values_int(fields, "offset"),
		.name = xstrdup(env_get(fields, "name")),
		.command = xstrdup(env_get(fields, "command")),
		.refusal = xstrdup(env_get(fields, "refusal")),
		.is_confined = key_values_int(fields, "is_confined"),
		.has_launcher = key_values_int(fields, "has_launcher"),
	};

	/* A damaged row must not give a command that lacks its parts. */
	if (p.name && (!p.start.directory || !p.command))
		saved_program_free(&p);
	return p;
}

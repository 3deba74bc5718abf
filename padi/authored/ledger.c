#include "padi/authored/ledger.h"

#include "padi/authored/database.h"
#include "padi/authored/schema.h"
#include "proto/base/log.h"

struct write {
	struct record record;
	bool delete;
	job_done *done;
	void *context;
};

/* Both are settled before the disk thread has any work. */
static struct database *database;
static struct error problem;

static char *path_in(const char *machine_folder)
{
	return xasprintf("%s/padi.db", machine_folder);
}

void ledger_open(const char *machine_folder, void (*found)(struct record *r))
{
	AUTO(freep) char *path = path_in(machine_folder);
	struct error err;

	database = database_open(path, found, &err);
	if (database)
		return;
	const char *remedy = streq(err.kind, "database-newer")     ? "With that newer kolu, run"
	                     : streq(err.kind, "database-damaged") ? "Move it aside, then run"
	                                                           : "Mend that, then run";
	error_set(&problem, err.kind,
	          "%s. Running terminals are unharmed. %s `kolu upgrade --force`", err.message,
	          remedy);
	log_line("%s", problem.message);
}

void ledger_close(void)
{
	database_close(database);
	database = NULL;
}

int ledger_try(const char *machine_folder, struct error *err)
{
	AUTO(freep) char *path = path_in(machine_folder);

	/* Damage is as bad for the running build, so it need not stand in an upgrade's way. */
	if (schema_try(path, &padi_schema, err) < 0 && !streq(err->kind, "database-damaged"))
		return -1;
	return 0;
}

const struct error *ledger_problem(void)
{
	return database ? NULL : &problem;
}

static int write_record(void *context, struct error *err)
{
	const struct write *w = context;

	if (!database) {
		*err = problem;
		return -1;
	}
	return w->delete ? database_delete(database, w->record.id, err)
	                 : database_save(database, &w->record, err);
}

static void on_written(void *context, const struct error *err)
{
	struct write *w = context;

	if (w->done)
		w->done(w->context, err);
	else if (err && database)
		log_line("%s: %s", w->record.id, err->message);
	record_free(&w->record);
	free(w);
}

static void submit(struct write job)
{
	struct write *w = xcalloc(1, sizeof *w);

	*w = job;
	disk_run(write_record, on_written, w);
}

void ledger_save(const struct record *r, job_done *done, void *context)
{
	submit((struct write){ record_dup(r), false, done, context });
}

void ledger_delete(const struct record *r, job_done *done, void *context)
{
	submit((struct write){ record_dup(r), true, done, context });
}

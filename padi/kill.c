#include "padi/kill.h"

#include "padi/ended.h"
#include "padi/hangup.h"

struct killing {
	kill_done *done;
	void *context;
	char id[ID_SIZE];
	int32_t pid;
};

static void conclude(struct killing *k, const struct error *err)
{
	k->done(k->context, k->id, k->pid, err);
	free(k);
}

/* Even if the database is out of order, the terminal is gone. */
static void on_forgotten(void *context, const struct error *err UNUSED)
{
	conclude(context, NULL);
}

static void on_ended(void *context, struct member *m, const struct error *err)
{
	if (m && !err)
		ended_forget(m, on_forgotten, context);
	else
		conclude(context, err);
}

void kill_terminal(const struct member *m, kill_done *done, void *context)
{
	struct killing *k = xcalloc(1, sizeof *k);

	*k = (struct killing){ .done = done, .context = context, .pid = record_pid(&m->record) };
	id_copy(k->id, m->record.id);
	hangup_terminal(fleet_find(k->id), HANGUP_KILL, on_ended, k);
}

#include "padi/terminal/kill.h"

#include "padi/terminal/hangup.h"

struct killing {
	kill_done *done;
	void *context;
	char id[ID_SIZE];
	int32_t pid;
};

static void on_ended(void *context, struct terminal *t UNUSED, const struct error *err)
{
	AUTO(freep) struct killing *k = context;

	k->done(k->context, k->id, k->pid, err);
}

void kill_terminal(const struct terminal *t, kill_done *done, void *context)
{
	struct killing *k = xcalloc(1, sizeof *k);

	*k = (struct killing){ .done = done, .context = context, .pid = record_pid(&t->record) };
	id_copy(k->id, t->record.id);
	hangup_terminal(terminal_find(k->id), HANGUP_KILL, on_ended, k);
}

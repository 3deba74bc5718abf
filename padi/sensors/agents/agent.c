#include "padi/sensors/agents/agent.h"

#include "padi/sensors/agents/launch.h"

struct agent_watch *agent_watch_new(loop_fn *stirred UNUSED, void *context UNUSED)
{
	return xcalloc(1, 1);
}

void agent_watch_free(struct agent_watch *w)
{
	free(w);
}

void agent_watch_look(struct agent_watch *w UNUSED, struct process root UNUSED, pid_t group UNUSED,
                      const struct store *store UNUSED)
{
}

const struct agent *agent_watch_get(const struct agent_watch *w UNUSED)
{
	return NULL;
}

bool agent_watch_is_pending(const struct agent_watch *w UNUSED)
{
	return false;
}

void agent_describe(const struct agent_watch *w UNUSED, struct pack *out)
{
	pack_nil(out, "agent");
}

enum agent_box agent_watch_box(const struct agent_watch *w UNUSED, const struct store *store UNUSED)
{
	return AGENT_BOX_UNKNOWN;
}

void agent_watch_reply(struct agent_watch *w UNUSED, int64_t prompted_at UNUSED,
                       agent_replied *done, void *context)
{
	done(context, NULL);
}

bool agent_is_command(const char *line UNUSED)
{
	return false;
}

void agent_prepare_environment(const char *machine_folder UNUSED, struct strv *env UNUSED)
{
}

bool agent_resume_command(const char *kind UNUSED, const struct strv *argv UNUSED,
                          const char *session_id UNUSED, struct strv *out UNUSED)
{
	return false;
}

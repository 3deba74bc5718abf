#include "padi/sensors/ports/ports.h"

struct port_watch *port_watch_new(struct process root UNUSED, loop_fn *stirred UNUSED,
                                  void *context UNUSED)
{
	return xcalloc(1, 1);
}

void port_watch_free(struct port_watch *w)
{
	free(w);
}

void port_watch_stir(struct port_watch *w UNUSED)
{
}

void ports_refresh(loop_fn *done, void *context)
{
	done(context);
}

void ports_describe(const struct port_watch *w UNUSED, struct pack *out)
{
	pack_map(out, "ports");
	pack_str(out, "status", "unknown");
	pack_end(out);
}

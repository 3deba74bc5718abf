#include "padi/watch/redact.h"

#include "proto/wire/value.h"

/* A field that is not listed here is left out, so a new one cannot leak. */
static const char *const KEPT[] = {
	"kind",     "seq",      "id",      "parentId", "at",        "since",          "reason",
	"activity", "urgency",  "live",    "state",    "pid",       "exit",           "location",
	"sleptAt",  "parkedAt", "seenAt",  "cols",     "createdAt", "lastActivityAt", "rows",
	"offset",   "pinned",   "viewers",
};

void redact_event(struct bytes event, struct pack *out)
{
	AUTO(msgpack_unpacked_destroy) msgpack_unpacked map = { 0 };

	msgpack_unpack_next(&map, (const char *)event.ptr, event.len, NULL);
	for (size_t i = 0; i < COUNT(KEPT); i++)
		pack_value(out, KEPT[i], value_get(&map.data, KEPT[i]));
	if (!value_is(&map.data, "kind", "terminal"))
		return;
	pack_str(out, "cwd", "");
	pack_nil(out, "git");
	if (!value_get(&map.data, "lastActivityAt"))
		pack_nil(out, "lastActivityAt");
	pack_map(out, "pr");
	pack_str(out, "kind", "absent");
	pack_end(out);
}

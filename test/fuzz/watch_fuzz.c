/* Any bytes as a table of TCP sockets, a duration and a list of states. */
#include <assert.h>

#include "clients/common/duration.h"
#include "padi/sensors/ports/listeners.h"
#include "proto/verbs/agent_phase.h"
#include "proto/verbs/watch_terminal_ids.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(freep) char *text = xstrndup((const char *)data, size);
	AUTO(buf_free) struct buf sockets = { 0 }, shown = { 0 };
	struct bytes input = { data, size };
	unsigned phases = 0;
	struct error err;
	char id[ID_SIZE];
	int64_t ms, again;

	listeners_parse(input, &sockets);
	if (phase_parse(input, &phases, &err) == 0)
		assert(phases && phases <= (PHASE_WORKING | PHASE_AWAITING | PHASE_WAITING));
	if (watch_id_self(input, id, &err) == 0)
		assert(id_valid(bytes_of(id)));
	if (duration_parse(text, "it", 0, &ms, &err) == 0) {
		duration_format(ms, &shown);
		assert(duration_parse(buf_str(&shown), "it", 0, &again, &err) == 0);
		assert(again <= ms && (ms < 1000 || again > ms / 2));
	}
	return 0;
}

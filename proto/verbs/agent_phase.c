#include "proto/verbs/agent_phase.h"

#include <ctype.h>

#include "proto/lib/buf.h"

const char *phase_name(enum phase phase)
{
	switch (phase) {
	case PHASE_NONE:
		return "unknown";
	case PHASE_WORKING:
		return "working";
	case PHASE_AWAITING:
		return "awaiting";
	case PHASE_WAITING:
		return "waiting";
	}
	abort();
}

enum phase phase_of_state(struct bytes state)
{
	static const struct {
		const char *state;
		enum phase phase;
	} STATES[] = {
		{ "thinking", PHASE_WORKING },
		{ "tool_use", PHASE_WORKING },
		{ "running_background", PHASE_WORKING },
		{ "awaiting_user", PHASE_AWAITING },
		{ "waiting", PHASE_WAITING },
	};

	for (size_t i = 0; i < COUNT(STATES); i++)
		if (bytes_equal(state, bytes_of(STATES[i].state)))
			return STATES[i].phase;
	return PHASE_NONE;
}

int phase_parse(struct bytes list, unsigned *set, struct error *err)
{
	AUTO(buf_free) struct buf word = { 0 };

	for (size_t i = 0; i <= list.len; i++) {
		if (i < list.len && list.ptr[i] != ',') {
			if (!isspace(list.ptr[i]))
				buf_byte(&word, (uint8_t)tolower(list.ptr[i]));
			continue;
		}
		unsigned phase = PHASE_WAITING;
		while (phase && !bytes_equal(buf_bytes(&word), bytes_of(phase_name(phase))))
			phase >>= 1;
		if (!phase)
			return FAIL(err, ERR_BAD_ARGUMENT,
			            "'%.40s' is not a state; use working, awaiting or waiting",
			            buf_str(&word));
		*set |= phase;
		word.len = 0;
	}
	return 0;
}

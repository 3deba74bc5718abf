/* exit_info.h: how a process ended. Fixed-width, as it is stored and sent as it is. */
#pragma once
#include <stdint.h>

enum exit_kind { EXIT_NONE, EXIT_BY_CODE, EXIT_BY_SIGNAL, EXIT_NOT_KNOWN };

struct exit_info {
	uint32_t kind; /* enum exit_kind */
	int32_t value; /* the code or the signal */
};

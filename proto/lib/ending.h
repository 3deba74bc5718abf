/* ending.h: how a process ended. Fixed-width, as it is stored and sent as it is. */
#pragma once
#include <stdint.h>

enum ending_kind { ENDING_NONE, ENDING_CODE, ENDING_SIGNAL, ENDING_UNKNOWN };

struct ending {
	uint32_t kind; /* enum ending_kind */
	int32_t value; /* the code or the signal */
};

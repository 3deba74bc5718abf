/* guard.h: blame a terminal for a crash or a hang of the emulator, so that the next worker does not
 * repeat it for ever.
 *
 * Each call of the emulator stands between guard_enter and guard_leave. If the worker crashes in
 * there, or uses far more CPU time than any such call needs, the store's count of faults goes up
 * and the worker dies. Time for which it is stopped, suspended or waiting does not count. */
#pragma once
#include "proto/store/layout.h"

enum guarded {
	GUARD_PARSING,     /* one budget of output */
	GUARD_WHOLE_SCREEN /* loading, saving, resizing or painting, which can take much longer */
};

/* Call once, from the thread that runs the emulator. Until then nothing is counted. */
void guard_start(void);

/* These do not nest. They make no system call. */
void guard_enter(struct store *store, enum guarded what);
void guard_leave(void);

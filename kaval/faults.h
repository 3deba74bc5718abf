/* faults.h: count crashes and hangs of the emulator against the terminal that caused them, so that
 * the next worker does not repeat them for ever.
 *
 * Each call into kaval/vt is bracketed by faults_enter and faults_leave. If the worker crashes in
 * between, or uses far more CPU time than any such call needs, store->faults goes up and the worker
 * dies. Time for which the worker is stopped, suspended or waiting does not count. */
#pragma once
#include "proto/store/layout.h"

enum vt_work {
	WORK_PARSING,     /* one budget of output */
	WORK_WHOLE_SCREEN /* loading, saving, resizing or painting, which can take much longer */
};

/* Call once, from the thread that runs the emulator. Until then nothing is counted. */
void faults_init(void);

/* These do not nest. They make no system call. */
void faults_enter(struct store *store, enum vt_work what);
void faults_leave(void);

/* brain_watch.h: follows a terminal from `brain watch` to `brain off` or its removal. It starts a
 * reading of each new, quiet screen, and has the send gate take note of the terminal's input. */
#pragma once
#include "padi/brain/brain_state.h"

/* Resume the stored watches, unarmed. Call it after the records are loaded. */
void brain_watch_restore(void);
/* Start or repeat the watch, and read the present screen. A different goal disarms the brain. done
 * runs once the audit has the entry. */
void brain_watch_start(struct brain *b, const char *goal, job_done *done, void *context);
void brain_watch_stop(struct brain *b);

/* conversation_sync.h: keep each terminal's conversation_copy.h in step with its record.
 *
 * The copy is updated when a terminal stops being active, and when padi first sees it. As no padi
 * may run between a power cut and an agent's clean-up, it is also updated while the agent runs,
 * whenever its phase changes. It is removed when the record no longer has the conversation. A
 * failure is logged, and is the notice of a terminal that is not active. */
#pragma once
#include "padi/terminal/terminal.h"

/* Call it whenever the records have been read. */
void conversation_sync_start(void);
/* Its processes have all ended, so the agent has written its last. */
void conversation_sync_now(struct terminal *t);
/* Whether a copy is being updated: that terminal's, or any for NULL. One that has taken more than
 * a few seconds does not count, so that a hung mount holds nothing up. */
bool conversation_sync_is_busy(const struct terminal *t);

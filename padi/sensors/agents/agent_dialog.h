/* agent_dialog.h: decide when an agent that is blocked has its dialog on the screen, so that it can
 * be published and answered. agent_instance.c calls these on each poll. view has no cells if the
 * agent's dialogs are not read. */
#pragma once
#include "padi/sensors/agents/agent_instance.h"

/* Whether it has announced a dialog, but still shows its input box. */
bool agent_dialog_is_delayed(struct agent_instance *inst, const struct store *store);
/* Whether the last published state should stand a little longer, as a dialog is coming or going. */
bool agent_dialog_awaits_drawing(struct agent_instance *inst, const struct viewport *view,
                                 const struct store *store);
bool agent_dialog_is_being_drawn(const struct agent_instance *inst);
/* Set the agent's dialog, or clear it if the agent is not blocked. */
void agent_dialog_publish(struct agent_instance *inst, const struct viewport *view,
                          const struct store *store);

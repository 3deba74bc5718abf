/* sensors/agents/describe.h: an agent in words. Both add to the open map. */
#pragma once
#include "padi/sensors/agents/agent_instance.h"

/* A Record's agent. */
void subject_describe(const struct subject *s, struct pack *out);
/* The reason for its state, and the list of evidence. */
void subject_explain(const struct subject *s, struct pack *out);

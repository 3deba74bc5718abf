/* watch/redact.h: the form in which a removed terminal's events stay on the disk. */
#pragma once
#include "proto/wire/pack.h"

/* Add to the open map what the event says without any of the terminal's texts: its ids, states and
 * numbers. A Record is still a valid one. */
void redact_event(struct bytes event, struct pack *out);

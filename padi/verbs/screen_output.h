/* screen_output.h: what the verb screen_output keeps for a connection. */
#pragma once
#include "proto/verbs/server.h"

/* Call it when a client has left. */
void screen_output_release(struct client *client);

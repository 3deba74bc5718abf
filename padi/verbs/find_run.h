/* find_run.h: which terminal, if any, a `kolu run` returns to. The run that has made or found a
 * terminal claims it for as long as it is connected, so that two runs never get the same one. */
#pragma once
#include "padi/terminal/terminal.h"

void run_claim(const struct terminal *t, struct client *client);
void run_release_claims(struct client *client);

/* upgrade.h: replacing padi with another build, and coming back if that one fails.
 *
 * The successor reports twice. First, having written nothing, that it could take over; then we stop
 * serving. Then that it has taken up the records and kaval's terminals; only then do we exit. We
 * hold the start lock throughout, so that no client starts some third padi in between. */
#pragma once
#include "proto/endpoint/root.h"

void upgrade_init(struct root *root);

/* Call it last, with the database closed. If there is a successor, let it have the lock and see it
 * through. Returns unless it fails, in which case this build is executed again. */
void upgrade_conclude(void);

/* upgrade.h: replace padi with another build, and come back if that one fails.
 *
 * The new padi reports twice. First, having written nothing, it says that it could take over; the
 * old one then stops serving. Second, it says that it has taken up the records and kaval's
 * terminals; only then does the old one exit. The old one holds the start lock throughout, so that
 * no client starts a third padi in between. */
#pragma once
#include "proto/verbs/server.h"

/* Start the padi in that directory. The call is answered at its first report. */
void upgrade_begin(struct call *call, const char *directory);
/* Call it last, with the database closed. If there is a new padi, let it have the lock and wait for
 * its second report. If that fails, this does not return: the present build is executed again. */
void upgrade_conclude(void);

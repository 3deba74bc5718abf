/* idle.h: leave, and take the keeper along, after a time with no terminal and no client. */
#pragma once

/* Call it whenever either may have changed. */
void idle_check(void);

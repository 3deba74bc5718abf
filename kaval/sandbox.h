/* sandbox.h: the worker parses every program's output, so it gives up what it has no use for. */
#pragma once

/* No sockets but unix ones, and no starting of programs. Returns 0 or a negative errno. */
int sandbox_enter(void);

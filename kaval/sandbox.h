/* sandbox.h: the worker's seccomp filter, as it parses the untrusted output of every program. */
#pragma once

/* No sockets but unix ones, and no starting of programs. Returns 0 or a negative errno. */
int sandbox_enter(void);

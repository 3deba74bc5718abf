/* log.h: a daemon's diagnostics: dated lines on stderr, which its launcher points at a file. */
#pragma once
#include "proto/base/base.h"

/* Also names the process, which the kernel cannot do for one started from a descriptor. */
void log_open(const char *program);
void log_line(const char *format, ...) PRINTF(1, 2);

/* log.h: a daemon's diagnostics: lines on stderr, which is the journal or a file of capped size. */
#pragma once
#include "proto/lib/base.h"

/* Also sets the process's name, which after fexecve may be just a descriptor's number. */
void log_open(const char *program);
bool log_is_journal(void);
void log_line(const char *format, ...) PRINTF(1, 2);

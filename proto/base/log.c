#include "proto/base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum { LOG_FILE_MAX = MIB };

static const char *name = "kolu";

void log_open(const char *program)
{
	name = program;
	prctl(PR_SET_NAME, program);
}

void log_line(const char *format, ...)
{
	char text[1200], date[32];
	time_t now = time(NULL);
	struct tm utc;
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof text, format, args);
	va_end(args);
	strftime(date, sizeof date, "%FT%TZ", gmtime_r(&now, &utc));
	if (lseek(STDERR_FILENO, 0, SEEK_CUR) > LOG_FILE_MAX && ftruncate(STDERR_FILENO, 0) < 0)
		return;
	fprintf(stderr, "%s %s[%d]: %s\n", date, name, getpid(), text);
}

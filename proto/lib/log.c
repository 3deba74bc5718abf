#include "proto/lib/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { LOG_FILE_MAX = MIB };

static const char *name = "kolu";

void log_open(const char *program)
{
	name = program;
	prctl(PR_SET_NAME, program);
}

bool log_is_journal(void)
{
	const char *stream = getenv("JOURNAL_STREAM");
	struct stat st;
	char ours[48];

	if (!stream || fstat(STDERR_FILENO, &st) < 0)
		return false;
	snprintf(ours, sizeof ours, "%ju:%ju", (uintmax_t)st.st_dev, (uintmax_t)st.st_ino);
	return streq(stream, ours);
}

void log_line(const char *format, ...)
{
	char text[1200], date[32] = "";
	time_t now = time(NULL);
	struct stat st;
	struct tm utc;
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof text, format, args);
	va_end(args);
	if (!log_is_journal())
		strftime(date, sizeof date, "%FT%TZ ", gmtime_r(&now, &utc));
	if (fstat(STDERR_FILENO, &st) == 0 && st.st_size > LOG_FILE_MAX &&
	    ftruncate(STDERR_FILENO, 0) < 0)
		return;
	fprintf(stderr, "%s%s[%d]: %s\n", date, name, getpid(), text);
}

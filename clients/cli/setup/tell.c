#include "clients/cli/setup/tell.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "proto/lib/fd.h"
#include "proto/lib/utf8.h"

/* A reader that has left must not stop the work half way. */
void tell(const char *format, ...)
{
	AUTO(buf_free) struct buf line = { 0 };
	char text[8 * KIB];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof text, format, args);
	va_end(args);
	utf8_printable(&line, bytes_of(text));
	buf_byte(&line, '\n');
	fd_write_all(STDOUT_FILENO, buf_bytes(&line));
}

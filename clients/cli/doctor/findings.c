/* Record each finding of `kolu doctor`, as text and as JSON. */
#include <stdarg.h>
#include <stdio.h>

#include "clients/cli/doctor/checks.h"
#include "proto/lib/utf8.h"

void finding(struct findings *f, const char *check, enum severity severity, const char *remedy,
             const char *format, ...)
{
	static const char *const NAMES[] = { "ok", "note", "problem" };
	char message[8 * KIB];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof message, format, args);
	va_end(args);
	AUTO(freep)
	char *command =
	        remedy && starts_with(remedy, "kolu ")
	                ? xasprintf("%s%s", endpoint_kolu(f->endpoint), remedy + strlen("kolu"))
	                : NULL;
	remedy = command ? command : remedy;
	f->problems += severity == SEVERITY_PROBLEM;

	pack_map(&f->json, NULL);
	pack_str(&f->json, "check", check);
	pack_str(&f->json, "status", NAMES[severity]);
	pack_str(&f->json, "message", message);
	pack_str(&f->json, "remedy", remedy);
	pack_end(&f->json);

	buf_printf(&f->text, "%-8s %-12s ", NAMES[severity], check);
	utf8_printable(&f->text, bytes_of(message));
	if (remedy) {
		buf_printf(&f->text, "\n%-21s → ", "");
		utf8_printable(&f->text, bytes_of(remedy));
	}
	buf_byte(&f->text, '\n');
}

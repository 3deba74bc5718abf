/* osc7577.h: parse a report of the program resume protocol, revision 0.5:
 *
 *   pid=PID:time=SECONDS:argv=BASE64,BASE64...[:cwd=BASE64][:need=KEY,KEY...]:mac=HEX
 *
 * `clear=1` may stand in place of argv. mac is the SHA-256 of all before ":mac=", a colon, and the
 * terminal's token. Other keys are skipped, unless `need` names them. */
#pragma once
#include "proto/lib/strv.h"

struct resume_report {
	int32_t pid;
	int64_t time;     /* in epoch seconds */
	struct strv argv; /* empty for a clear */
	char *directory;  /* absolute; may be NULL */
};

/* Returns 0, -EACCES for a missing or wrong mac, -ENOTSUP for a needed key that is unknown, or
 * -EBADMSG. On success every text is UTF-8 without control characters. */
int osc7577_parse(struct bytes text, const char *token, struct resume_report *out);
void resume_report_free(struct resume_report *report);

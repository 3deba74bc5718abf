#include "clients/remote/hint.h"

#include "proto/lib/buf.h"

#define PROGRAM "kolu "

/* Those that act on the daemons of --host. The spaces delimit. */
static const char VERBS[] =
        " ask attach brain create debrief detach doctor exec explain grep history inbox kill ls mcp"
        " pin rename resize restore run screenshot send setup sleep snapshot status stop surface"
        " unpin upgrade wait wake watch worktree ";

/* What sets a command off from prose. The last two are doctor's, as text and as JSON. */
static const char *const OPENERS[] = { "`", "(", ": ", "→ ", "\"" };

static bool follows_opener(const char *text, const char *at)
{
	for (size_t i = 0; i < COUNT(OPENERS); i++) {
		size_t len = strlen(OPENERS[i]);

		if ((size_t)(at - text) >= len && starts_with(at - len, OPENERS[i]))
			return true;
	}
	return false;
}

static bool starts_with_verb(const char *text)
{
	int len = (int)strspn(text, "abcdefghijklmnopqrstuvwxyz-");
	AUTO(freep) char *word = xasprintf(" %.*s ", len, text);

	return strstr(VERBS, word);
}

char *hint_aim(const char *host, const char *text)
{
	AUTO(buf_free) struct buf out = { 0 };
	const char *rest = text;

	for (const char *at; host && (at = strstr(rest, PROGRAM));) {
		const char *verb = at + strlen(PROGRAM);

		buf_add(&out, rest, (size_t)(verb - rest));
		if (follows_opener(text, at) && starts_with_verb(verb))
			buf_printf(&out, "--host %s ", host);
		rest = verb;
	}
	buf_puts(&out, rest);
	return xstrdup(buf_str(&out));
}

#include "clients/remote/diagnose.h"

#include "proto/lib/utf8.h"

enum { SSH_FAILED = 255, QUOTE_MAX = 300 };

/* The first that fits counts. Each mend is followed by the host's name, and then its end. */
static const struct sign {
	const char *words;
	enum error_kind kind;
	const char *cause;
	const char *mend, *mend_end;
} SIGNS[] = {
	{ "Permission denied (", ERR_HOST_LOGIN,
	  "the login needs a password, or a key that ssh does not have",
	  "Run kolu in a terminal to be asked, or `ssh-copy-id ", "`" },
	{ "Too many authentication failures", ERR_HOST_LOGIN, "no key that ssh tried was accepted",
	  "Give an IdentityFile for ", " in your ssh config" },
	{ "HOST IDENTIFICATION HAS CHANGED", ERR_HOST_KEY_CHANGED, "its host key has changed",
	  "See what `ssh ", "` says" },
	{ "Host key verification failed", ERR_HOST_KEY, "its host key has not been verified",
	  "Run `ssh ", "` once, and check the key" },
	{ "Could not resolve hostname", ERR_HOST_UNKNOWN, "unknown host", NULL, NULL },
	{ "Connection refused", ERR_HOST_DOWN, "the connection was refused", "Is sshd running on ",
	  "?" },
	{ "timed out", ERR_HOST_DOWN, "it does not answer", NULL, NULL },
	{ "bad configuration options", ERR_HOST_UNFIT, "your ssh config has a mistake", NULL,
	  NULL },
};

/* The line that holds *at, without its end. */
static void quote_line(struct bytes said, const uint8_t *at, struct buf *out)
{
	const uint8_t *start = at, *end = at;

	while (start > said.ptr && start[-1] != '\n' && at - start < QUOTE_MAX / 2)
		start--;
	while (end < said.ptr + said.len && !strchr("\r\n", *end) && end - start < QUOTE_MAX)
		end++;
	buf_puts(out, " (");
	utf8_printable(out, (struct bytes){ start, (size_t)(end - start) });
	buf_byte(out, ')');
}

int diagnose(const char *host, struct bytes said, int status, struct error *err)
{
	AUTO(buf_free) struct buf quote = { 0 };

	while (said.len && strchr(" \r\n", said.ptr[said.len - 1]))
		said.len--;
	/* With any other status the login worked, and these words would be a script's. */
	for (const struct sign *s = SIGNS; status == SSH_FAILED && s < SIGNS + COUNT(SIGNS); s++) {
		const uint8_t *at = memmem(said.ptr, said.len, s->words, strlen(s->words));

		if (!at)
			continue;
		if (s->kind != ERR_HOST_KEY && s->kind != ERR_HOST_KEY_CHANGED)
			quote_line(said, at, &quote);
		if (s->mend)
			buf_printf(&quote, ". %s%s%s", s->mend, host, s->mend_end);
		return FAIL(err, s->kind, "%s: %s%s", host, s->cause, buf_str(&quote));
	}
	if (said.len)
		quote_line(said, said.ptr + said.len - 1, &quote);
	if (status < 0)
		return FAIL(
		        err, ERR_HOST_DOWN,
		        "%s: no answer in time%s. If `ssh %s true` hangs too, a start-up file of "
		        "the shell there may be waiting for input",
		        host, buf_str(&quote), host);
	if (status == SSH_FAILED)
		return FAIL(err, ERR_HOST_DOWN, "%s: ssh failed%s", host, buf_str(&quote));
	return FAIL(
	        err, ERR_HOST_UNFIT,
	        "%s: the session ended with status %d before kolu answered%s. The login must be "
	        "able to run /bin/sh, and leave its input alone",
	        host, status, buf_str(&quote));
}

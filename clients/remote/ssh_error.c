#include "clients/remote/ssh_error.h"

#include "proto/lib/utf8.h"

enum { SSH_FAILED = 255, QUOTE_MAX = 300 };

/* The first match counts. The host's name goes between remedy and remedy_end. */
static const struct ssh_failure {
	const char *match;
	enum error_kind kind;
	const char *cause;
	const char *remedy, *remedy_end;
} FAILURES[] = {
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

/* Append the line that contains *at, in parentheses. */
static void quote_line(struct bytes output, const uint8_t *at, struct buf *out)
{
	const uint8_t *start = at, *end = at;

	while (start > output.ptr && start[-1] != '\n' && at - start < QUOTE_MAX / 2)
		start--;
	while (end < output.ptr + output.len && !strchr("\r\n", *end) && end - start < QUOTE_MAX)
		end++;
	buf_puts(out, " (");
	utf8_printable(out, (struct bytes){ start, (size_t)(end - start) });
	buf_byte(out, ')');
}

int ssh_error_diagnose(const char *host, struct bytes output, int status, struct error *err)
{
	AUTO(buf_free) struct buf quote = { 0 };

	while (output.len && strchr(" \r\n", output.ptr[output.len - 1]))
		output.len--;
	/* With any other status the login worked, and a match would be the output of a script. */
	for (const struct ssh_failure *f = FAILURES;
	     status == SSH_FAILED && f < FAILURES + COUNT(FAILURES); f++) {
		const uint8_t *at = memmem(output.ptr, output.len, f->match, strlen(f->match));

		if (!at)
			continue;
		if (f->kind != ERR_HOST_KEY && f->kind != ERR_HOST_KEY_CHANGED)
			quote_line(output, at, &quote);
		if (f->remedy)
			buf_printf(&quote, ". %s%s%s", f->remedy, host, f->remedy_end);
		return FAIL(err, f->kind, "%s: %s%s", host, f->cause, buf_str(&quote));
	}
	if (output.len)
		quote_line(output, output.ptr + output.len - 1, &quote);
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

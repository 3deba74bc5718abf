#define PCRE2_CODE_UNIT_WIDTH 8
#include "clients/committee/mask.h"

#include <pcre2.h>

#include "proto/lib/buf.h"

#define MASK "[masked]"

/* What comes before a \K, such as the name of a variable, is not masked. */
static const char SECRETS[] =
        "-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*-----|\\z)"
        "|^(?:[A-Za-z0-9+/=]{1,76}\\n)+-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----"
        "|^(?=.*[A-Z+/])[A-Za-z0-9+/=]{60,76}$"
        "|\\b(?:AKIA|ASIA)[A-Z0-9]{16}\\b|\\bAIza[\\w-]{30,}"
        "|\\b(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(?:live|test)_|xox[a-z]-|xapp-|npm_|pypi-|"
        "hf_|AGE-SECRET-KEY-)[\\w-]{16,}"
        "|\\beyJ[\\w-]{8,}\\.[\\w-]{8,}\\.[\\w-]*"
        "|://[^\\s/:@]*:\\K[^\\s/@]+(?=@)"
        "|(?i:\\b(?:bearer|authorization: *(?:basic|token))) +\\K[\\w.~+/=-]{8,}"
        "|(?i:--(?:password|token|secret|api-key)) +\\K[^\\s-]\\S*"
        "|(?i:(?:pass(?:word|wd|phrase)|secret|token|credentials?|(?:api|access|private)[_-]?key)"
        "[\\w-]{0,30}[\"']? *[=:] *)\\K(?:\"[^\"\\n]+\"|'[^'\\n]+'|\\S+)";

static void add_with_key_masked(struct buf *out, const char *text, const char *secret)
{
	for (const char *at; *secret && (at = strstr(text, secret)); text = at + strlen(secret))
		buf_printf(out, "%.*s" MASK, (int)(at - text), text);
	buf_puts(out, text);
}

char *mask_secrets(const char *text, const char *own_key)
{
	AUTO(buf_free) struct buf plain = { 0 };
	PCRE2_SIZE at;
	int rc;
	pcre2_code *code = pcre2_compile((PCRE2_SPTR)SECRETS, PCRE2_ZERO_TERMINATED,
	                                 PCRE2_UTF | PCRE2_MULTILINE, &rc, &at, NULL);

	add_with_key_masked(&plain, text, own_key);
	PCRE2_SIZE room = (plain.len + 1) * sizeof MASK;
	char *masked = xcalloc(room, 1);
	if (!code || pcre2_substitute(code, buf_bytes(&plain).ptr, plain.len, 0,
	                              PCRE2_SUBSTITUTE_GLOBAL, NULL, NULL, (PCRE2_SPTR)MASK,
	                              PCRE2_ZERO_TERMINATED, (PCRE2_UCHAR *)masked, &room) < 0)
		memcpy(masked, MASK, sizeof MASK);
	pcre2_code_free(code);
	return masked;
}

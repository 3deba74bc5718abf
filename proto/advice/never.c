#include "proto/advice/never.h"

#include <ctype.h>
#include <strings.h>

#include "proto/lib/embed.h"
#include "proto/lib/file.h"
#include "proto/lib/utf8.h"
#include "proto/verbs/pattern.h"

enum { FILE_MAX = 64 * KIB, SEARCH_CPU_MS = 200 };

/* A secret's name, also within one such as DB_PASSWORD, before what ends a prompt; or a few words
 * bare. */
static const char CREDENTIAL_PROMPT[] =
        "(?<![a-z])(pass[ "
        "_-]?(word|phrase|code|wort)|passwd|pin|t?otp|2fa|mfa|secret|token|credentials?|"
        "(api|access|private|recovery)[ _-]?key|mot de passe|contraseña|senha|"
        "(one-time|verification|authentication|security|two-factor)[ "
        "-]code)(?![a-z]).*[:?>›][\\s*•]*$"
        "|pass ?(word|phrase)[\\s*•]*$|(密码|密碼|パスワード|암호|пароль).*[:：]\\s*$";

EMBED(shipped_list, "proto/advice/never-send");
const char *const never_shipped = shipped_list;

struct never {
	struct rule {
		bool is_for_keys;
		char *source;
		struct pattern *pattern;
	} * rules;
	size_t count;
};

void never_free(struct never **pointer)
{
	struct never *n = *pointer;

	for (size_t i = 0; n && i < n->count; i++) {
		free(n->rules[i].source);
		pattern_free(n->rules[i].pattern);
	}
	if (n)
		free(n->rules);
	free(n);
	*pointer = NULL;
}

static int add_rule(struct never *n, char *line, struct error *err)
{
	for (size_t len = strlen(line); len && isspace((uint8_t)line[len - 1]);)
		line[--len] = 0;
	line += strspn(line, " \t");
	if (!*line || *line == '#')
		return 0;
	bool is_for_keys = !strncasecmp(line, "keys", 4);
	const char *source = line + (is_for_keys ? 4 : strncasecmp(line, "screen", 6) ? 0 : 6);

	if (source == line || *(source += strspn(source, " \t")) != ':' ||
	    !*(source += 1 + strspn(source + 1, " \t")))
		return FAIL(err, ERR_USAGE, "write `keys: PATTERN` or `screen: PATTERN`");
	struct pattern *pattern = pattern_new_for_lines(bytes_of(source), true, err);
	if (!pattern)
		return -1;
	n->rules = xrealloc(n->rules, (n->count + 1) * sizeof *n->rules);
	n->rules[n->count++] = (struct rule){ is_for_keys, xstrdup(source), pattern };
	return 0;
}

struct never *never_parse(const char *path, struct bytes text, struct error *err)
{
	struct never *n = xcalloc(1, sizeof *n);
	struct error why;

	text = utf8_skip_mark(text);
	for (int number = 1; text.len; number++) {
		struct bytes raw = bytes_take_line(&text);
		AUTO(freep) char *line = xstrndup((const char *)raw.ptr, raw.len);
		const char *carriage = strchr(line, '\r');
		/* With bare CRs, all would be one line, and might pass for a comment. */
		bool is_text = strlen(line) == raw.len && utf8_valid(raw) &&
		               !(carriage && carriage[strspn(carriage, "\r\n")]);

		if (is_text && add_rule(n, line, &why) == 0)
			continue;
		error_set(err, ERR_NEVER_SEND,
		          "the never-send list %.500s cannot be used: line %d: %.400s", path,
		          number, is_text ? why.message : "save it as UTF-8, with LF or CRLF");
		never_free(&n);
		break;
	}
	return n;
}

struct never *never_load(const char *path, struct error *err)
{
	if (!*path)
		return never_parse(path, bytes_of(never_shipped), err);
	AUTO(buf_free) struct buf text = { 0 };
	int rc = file_read(path, FILE_MAX, &text);

	if (rc < 0)
		error_set(err, ERR_NEVER_SEND, "the never-send list %.800s cannot be read: %s",
		          path, strerror(-rc));
	else if (!text.len) /* as a full disk leaves it, or an editor in the middle of saving */
		error_set(err, ERR_NEVER_SEND,
		          "the never-send list %.800s is empty; for no rules, put a # in it", path);
	else
		return never_parse(path, buf_bytes(&text), err);
	return NULL;
}

static bool matches(struct pattern *pattern, const char *text)
{
	AUTO(buf_free) struct buf sound = { 0 };
	int found = 0;

	utf8_repair(&sound, bytes_of(text));
	pattern_allow(pattern, SEARCH_CPU_MS);
	for (size_t at = 0; !found && at <= sound.len;)
		found = pattern_find_in_line(pattern, buf_bytes(&sound), &at);
	return found;
}

static const char *search(struct never *n, bool is_for_keys, const char *text)
{
	for (size_t i = 0; i < n->count; i++)
		if (n->rules[i].is_for_keys == is_for_keys && matches(n->rules[i].pattern, text))
			return n->rules[i].source;
	return NULL;
}

const char *never_for_screen(struct never *n, const char *screen)
{
	return search(n, false, screen);
}

/* A command may be finished by these keys that earlier ones began. */
const char *never_for_keys(struct never *n, const char *prompt, const char *keys)
{
	AUTO(freep)
	char *joined = xasprintf("%s%s", prompt, keys), *spaced = xasprintf("%s %s", prompt, keys);
	const char *found = search(n, true, keys);

	found = found ? found : search(n, true, joined);
	return found ? found : search(n, true, spaced);
}

bool never_is_credential_prompt(const char *prompt)
{
	struct pattern *pattern =
	        pattern_new_for_lines(bytes_of(CREDENTIAL_PROMPT), true, &(struct error){ 0 });
	bool found = !pattern || matches(pattern, prompt);

	pattern_free(pattern);
	return found;
}

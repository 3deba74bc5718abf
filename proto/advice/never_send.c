#include "proto/advice/never_send.h"

#include <ctype.h>
#include <strings.h>

#include "proto/lib/embed.h"
#include "proto/lib/file.h"
#include "proto/lib/utf8.h"
#include "proto/verbs/pattern.h"

enum { FILE_MAX = 64 * KIB, SEARCH_CPU_MS = 200 };

/* The name of a secret, even inside a word such as DB_PASSWORD, on a line that ends like a prompt.
 * "password" and "passphrase" also count with nothing after them. */
static const char CREDENTIAL_PROMPT[] =
        "(?<![a-z])(pass[ _-]?(word|phrase|code|wort)|passwd|pin|t?otp|2fa|mfa|secret|token|"
        "credentials?|(api|access|private|recovery)[ _-]?key|mot de passe|contraseña|senha|"
        "(one-time|verification|authentication|security|two-factor)[ -]code)"
        "(?![a-z]).*[:?>›][\\s*•]*$"
        "|pass ?(word|phrase)[\\s*•]*$|(密码|密碼|パスワード|암호|пароль).*[:：]\\s*$";

EMBED(default_list, "proto/advice/never-send");
const char *const never_send_default = default_list;

struct never_send_rule {
	bool is_for_keys;
	char *source;
	struct pattern *pattern;
};

struct never_send {
	struct never_send_rule *rules;
	size_t count;
};

void never_send_free(struct never_send **pointer)
{
	struct never_send *list = *pointer;

	for (size_t i = 0; list && i < list->count; i++) {
		free(list->rules[i].source);
		pattern_free(list->rules[i].pattern);
	}
	if (list)
		free(list->rules);
	free(list);
	*pointer = NULL;
}

static int add_rule(struct never_send *list, char *line, struct error *err)
{
	for (size_t len = strlen(line); len && isspace((uint8_t)line[len - 1]);)
		line[--len] = 0;
	line += strspn(line, " \t");
	if (!*line || *line == '#')
		return 0;
	size_t name_len = strcspn(line, " \t:");
	bool is_for_keys = name_len == 4 && !strncasecmp(line, "keys", 4);
	bool is_for_screen = name_len == 6 && !strncasecmp(line, "screen", 6);
	const char *colon = line + name_len + strspn(line + name_len, " \t");
	const char *source = *colon == ':' ? colon + 1 + strspn(colon + 1, " \t") : "";

	if (!(is_for_keys || is_for_screen) || !*source)
		return FAIL(err, ERR_USAGE, "write `keys: PATTERN` or `screen: PATTERN`");
	struct pattern *pattern = pattern_new_for_lines(bytes_of(source), true, err);
	if (!pattern)
		return -1;
	list->rules = xrealloc(list->rules, (list->count + 1) * sizeof *list->rules);
	list->rules[list->count++] =
	        (struct never_send_rule){ is_for_keys, xstrdup(source), pattern };
	return 0;
}

struct never_send *never_send_parse(const char *path, struct bytes text, struct error *err)
{
	struct never_send *list = xcalloc(1, sizeof *list);
	struct error why;

	text = utf8_skip_bom(text);
	for (int number = 1; text.len; number++) {
		struct bytes raw = bytes_take_line(&text);
		AUTO(freep) char *line = xstrndup((const char *)raw.ptr, raw.len);
		const char *carriage = strchr(line, '\r');
		/* A file with bare CRs is one long line, which might be taken for a comment. */
		bool is_text = strlen(line) == raw.len && utf8_valid(raw) &&
		               !(carriage && carriage[strspn(carriage, "\r\n")]);

		if (is_text && add_rule(list, line, &why) == 0)
			continue;
		error_set(err, ERR_NEVER_SEND,
		          "the never-send list %.500s cannot be used: line %d: %.400s", path,
		          number, is_text ? why.message : "save it as UTF-8, with LF or CRLF");
		never_send_free(&list);
		break;
	}
	return list;
}

struct never_send *never_send_load(const char *path, struct error *err)
{
	if (!*path)
		return never_send_parse(path, bytes_of(never_send_default), err);
	AUTO(buf_free) struct buf text = { 0 };
	int rc = file_read(path, FILE_MAX, &text);

	if (rc < 0)
		error_set(err, ERR_NEVER_SEND, "the never-send list %.800s cannot be read: %s",
		          path, strerror(-rc));
	else if (!text.len) /* perhaps the disk is full, or an editor is saving the file */
		error_set(err, ERR_NEVER_SEND,
		          "the never-send list %.800s is empty; for no rules, put a # in it", path);
	else
		return never_send_parse(path, buf_bytes(&text), err);
	return NULL;
}

static bool matches(struct pattern *pattern, const char *text)
{
	AUTO(buf_free) struct buf repaired = { 0 };
	int found = 0;

	utf8_repair(&repaired, bytes_of(text));
	pattern_limit_cpu(pattern, SEARCH_CPU_MS);
	for (size_t at = 0; !found && at <= repaired.len;)
		found = pattern_find_in_line(pattern, buf_bytes(&repaired), &at);
	return found;
}

static const char *search(struct never_send *list, bool is_for_keys, const char *text)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->rules[i].is_for_keys == is_for_keys &&
		    matches(list->rules[i].pattern, text))
			return list->rules[i].source;
	return NULL;
}

const char *never_send_match_screen(struct never_send *list, const char *screen)
{
	return search(list, false, screen);
}

/* The keys may complete a command that is already partly typed on the line. */
const char *never_send_match_keys(struct never_send *list, const char *prompt, const char *keys)
{
	AUTO(freep)
	char *joined = xasprintf("%s%s", prompt, keys), *spaced = xasprintf("%s %s", prompt, keys);
	const char *found = search(list, true, keys);

	found = found ? found : search(list, true, joined);
	return found ? found : search(list, true, spaced);
}

bool never_send_is_credential_prompt(const char *prompt)
{
	struct pattern *pattern =
	        pattern_new_for_lines(bytes_of(CREDENTIAL_PROMPT), true, &(struct error){ 0 });
	bool found = !pattern || matches(pattern, prompt);

	pattern_free(pattern);
	return found;
}

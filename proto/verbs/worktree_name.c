#include "proto/verbs/worktree_name.h"

#include "proto/lib/utf8.h"

static bool is_space(uint32_t code)
{
	return code == ' ' || code == 0xa0 || code == 0x1680 ||
	       (code >= 0x2000 && code <= 0x200a) || code == 0x2028 || code == 0x2029 ||
	       code == 0x202f || code == 0x205f || code == 0x3000 || code == 0xfeff;
}

static const char *check_characters(struct bytes name)
{
	while (name.len) {
		uint32_t code;
		size_t len = utf8_decode(name, &code);

		if (!len)
			return "be UTF-8";
		if (is_space(code) || code < 0x20 || (code >= 0x7f && code < 0xa0))
			return "have no whitespace or control characters";
		if (code < 0x80 && strchr("~^:?*[\\", (int)code))
			return "have none of ~^:?*[\\";
		name = bytes_skip(name, len);
	}
	return NULL;
}

static const char *check_parts(const char *name)
{
	for (;; name++) {
		size_t len = strcspn(name, "/");

		if (!len)
			return "have no / at either end or twice in a row";
		if (*name == '.' || (len >= 5 && !memcmp(name + len - 5, ".lock", 5)))
			return "have no part that starts with . or ends with .lock";
		name += len;
		if (!*name)
			return name[-1] == '.' ? "not end with ." : NULL;
	}
}

/* What the name must do and does not; NULL if it is good. */
static const char *broken_rule(const char *name)
{
	const char *rule = check_characters(bytes_of(name));

	if (rule)
		return rule;
	if (!*name || strlen(name) > WORKTREE_NAME_MAX)
		return "be 1 to 200 bytes long";
	if (strstr(name, "..") || strstr(name, "@{"))
		return "contain neither .. nor @{";
	if (*name == '-')
		return "not start with -";
	if (streq(name, "@") || streq(name, "HEAD") || starts_with(name, "refs/"))
		return "not be @ or HEAD, or start with refs/";
	return check_parts(name);
}

int worktree_name_check(const char *name, struct error *err)
{
	const char *rule = broken_rule(name);

	if (!rule)
		return 0;
	return FAIL(
	        err, ERR_BAD_WORKTREE_NAME,
	        "a worktree's name is also its branch's, so it must %s; try one like fix-parser",
	        rule);
}

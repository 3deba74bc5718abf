#include "padi/sensors/agents/osc7577.h"

#include <errno.h>
#include <sha2.h>

#include "padi/base/text.h"
#include "proto/lib/base64.h"
#include "proto/lib/utf8.h"

enum { WORDS_MAX = 256, DIGITS_MAX = 12, MAC_LEN = 2 * SHA256_DIGEST_LENGTH };

#define LOWER "abcdefghijklmnopqrstuvwxyz"

/* Takes the same time wherever the mac is wrong. */
static bool is_signed(struct bytes body, const uint8_t *mac, const char *token)
{
	AUTO(buf_free) struct buf message = { 0 };
	char expected[MAC_LEN + 1];
	unsigned difference = 0;

	buf_add(&message, body.ptr, body.len);
	buf_printf(&message, ":%s", token);
	SHA256Data(message.ptr, message.len, expected);
	for (size_t i = 0; i < MAC_LEN; i++)
		difference |= mac[i] ^ (uint8_t)expected[i];
	return *token && !difference;
}

/* Fails for a malformed pair, or a key that comes twice. */
static bool split_pairs(struct bytes body, struct strv *pairs)
{
	AUTO(freep) char *copy = xstrndup((const char *)body.ptr, body.len);

	if (strspn(copy, BASE64_DIGITS "=:,._-") != body.len)
		return false;
	for (char *rest = copy, *pair; (pair = strsep(&rest, ":"));) {
		AUTO(freep) char *key = xstrndup(pair, strspn(pair, LOWER));

		if (!*key || pair[strlen(key)] != '=' || env_get(pairs, key))
			return false;
		strv_add(pairs, pair);
	}
	return true;
}

static bool knows_keys(const char *need)
{
	AUTO(freep) char *copy = xstrdup(need);

	for (char *rest = copy, *key; (key = strsep(&rest, ","));)
		if (!*key || !word_in(key, "pid time argv cwd clear need mac"))
			return false;
	return true;
}

/* 0 unless text is a positive decimal number. */
static int64_t parse_number(const char *text)
{
	size_t len = text ? strspn(text, "0123456789") : 0;

	return len && len <= DIGITS_MAX && !text[len] ? strtoll(text, NULL, 10) : 0;
}

/* Padding is optional. NULL unless it is base64 of printable text. The caller frees. */
static char *decode_text(const char *digits)
{
	AUTO(buf_free) struct buf text = { 0 }, printable = { 0 };
	size_t len = base64_decode(bytes_of(digits), &text), padding = strspn(digits + len, "=");

	if (digits[len + padding] || len % 4 == 1 || (padding && padding != (4 - len % 4) % 4))
		return NULL;
	utf8_printable(&printable, buf_bytes(&text));
	return bytes_equal(buf_bytes(&text), buf_bytes(&printable)) ? xstrdup(buf_str(&text))
	                                                            : NULL;
}

/* The program must be a bare name or an absolute path. */
static bool decode_argv(const char *list, struct strv *argv)
{
	AUTO(freep) char *copy = xstrdup(list);

	for (char *rest = copy, *digits; (digits = strsep(&rest, ","));) {
		char *word = argv->count < WORDS_MAX ? decode_text(digits) : NULL;

		if (!word)
			return false;
		strv_take(argv, word);
	}
	const char *program = argv->count ? argv->items[0] : "";

	return *program == '/' || (*program && *program != '-' && !strchr(program, '/'));
}

static bool read_fields(const struct strv *pairs, struct resume_report *report)
{
	const char *argv = env_get(pairs, "argv"), *clear = env_get(pairs, "clear");
	const char *directory = env_get(pairs, "cwd");
	int64_t pid = parse_number(env_get(pairs, "pid"));

	report->pid = pid <= INT32_MAX ? (int32_t)pid : 0;
	report->time = parse_number(env_get(pairs, "time"));
	if (!report->pid || !report->time || env_get(pairs, "mac"))
		return false;
	if (!argv)
		return streq_ptr(clear, "1");
	report->directory = directory ? decode_text(directory) : NULL;
	return !clear && decode_argv(argv, &report->argv) &&
	       (!directory || (report->directory && *report->directory == '/'));
}

int osc7577_parse(struct bytes text, const char *token, struct resume_report *out)
{
	static const char MAC_KEY[] = ":mac=";
	AUTO(strv_free) struct strv pairs = { 0 };
	struct resume_report report = { 0 };

	if (text.len < strlen(MAC_KEY) + MAC_LEN)
		return -EACCES;
	struct bytes body = { text.ptr, text.len - strlen(MAC_KEY) - MAC_LEN };

	if (!bytes_start_with(bytes_skip(text, body.len), MAC_KEY) ||
	    !is_signed(body, text.ptr + text.len - MAC_LEN, token))
		return -EACCES;
	if (!split_pairs(body, &pairs))
		return -EBADMSG;
	if (!knows_keys(env_get(&pairs, "need")))
		return -ENOTSUP;
	if (!read_fields(&pairs, &report)) {
		resume_report_free(&report);
		return -EBADMSG;
	}
	*out = report;
	return 0;
}

void resume_report_free(struct resume_report *report)
{
	strv_free(&report->argv);
	free(report->directory);
	*report = (struct resume_report){ 0 };
}

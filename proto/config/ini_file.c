#include "proto/config/ini_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>

#include "proto/lib/fd.h"
#include "proto/lib/utf8.h"

int ini_file_read(const char *path, struct buf *out)
{
	AUTO(closep) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0)
		return -errno;
	return S_ISREG(st.st_mode) ? fd_read_all(fd, INI_FILE_MAX, out) : -EINVAL;
}

const char *ini_file_error(int rc)
{
	return rc == -EINVAL  ? "it is not a regular file"
	       : rc == -EFBIG ? "it is larger than 256 KiB"
	                      : strerror(-rc);
}

void ini_add_problem(struct strv *problems, const char *path, int line, const char *format, ...)
{
	AUTO(buf_free) struct buf raw = { 0 }, shown = { 0 };
	char what[400] = "and there are more problems from here on";
	va_list args;

	if (problems->count > INI_PROBLEMS_MAX)
		return;
	va_start(args, format);
	if (problems->count < INI_PROBLEMS_MAX)
		vsnprintf(what, sizeof what, format, args);
	va_end(args);
	buf_puts(&raw, path);
	if (line)
		buf_printf(&raw, ":%d", line);
	buf_printf(&raw, ": %s", what);
	utf8_printable(&shown, buf_bytes(&raw));
	strv_add(problems, buf_str(&shown));
}

const char *ini_parse_boolean(const char *text, bool *out)
{
	static const char *const words[] = { "no", "yes", "false", "true", "off", "on", "0", "1" };

	for (size_t i = 0; i < COUNT(words); i++) {
		if (!strcasecmp(text, words[i])) {
			*out = i % 2;
			return NULL;
		}
	}
	return "yes or no";
}

const char *ini_parse_words(const char *text, struct strv *out)
{
#define SEPARATORS " \t,\"'"
	if (*text == '[')
		return "a list without brackets, separated by spaces or commas";
	for (size_t len; *(text += strspn(text, SEPARATORS)); text += len) {
		len = strcspn(text, SEPARATORS);
		strv_take(out, xstrndup(text, len));
	}
	return NULL;
}

const char *ini_parse_programs(const char *text, struct strv *out)
{
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	const char *expected = ini_parse_words(text, out);

	for (size_t i = 0; i < out->count; i++) {
		const char *name = out->items[i];

		if (!strchr(LETTERS, *name) || name[strspn(name, LETTERS "0123456789.-")]) {
			strv_free(out);
			return "program names without a folder, such as: claude codex";
		}
	}
	return expected;
}

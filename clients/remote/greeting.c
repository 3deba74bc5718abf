#include "clients/remote/greeting.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "proto/lib/fd.h"
#include "proto/lib/utf8.h"

#define MARK "\n@kolu-1 "
#define NAME "%31[A-Za-z0-9_.-]"

static int parse(const char *line, struct greeting *out)
{
	struct greeting g = { 0 };
	char kind[ERROR_KIND_SIZE];
	int end = 0;

	if (streq(line, "open")) {
		g.word = GREETING_OPEN;
	} else if (streq(line, "ready")) {
		g.word = GREETING_READY;
	} else if (streq(line, "settled")) {
		g.word = GREETING_INSTALLED;
	} else if (sscanf(line, "absent " NAME " " NAME, g.absent.system, g.absent.machine) == 2) {
		g.word = GREETING_ABSENT;
	} else if (sscanf(line, "error %39[a-z-] %n", kind, &end) == 1 && end) {
		size_t len = strnlen(line + end, sizeof g.error.message - 1);

		while (len && (line[end + len - 1] == ' ' || (line[end + len] & 0xc0) == 0x80))
			len--;
		g.word = GREETING_ERROR;
		g.error.kind = error_kind_parse(kind);
		memcpy(g.error.message, line + end, len);
	} else {
		return -EBADMSG;
	}
	*out = g;
	return 0;
}

int greeting_take(struct buf *in, struct greeting *out)
{
	const size_t mark_len = strlen(MARK);
	const uint8_t *mark = memmem(buf_bytes(in).ptr, in->len, MARK, mark_len);

	buf_drop(in, mark ? (size_t)(mark - in->ptr) : in->len - MIN(in->len, mark_len));
	if (!mark)
		return -EAGAIN;
	struct bytes rest = bytes_skip(buf_bytes(in), mark_len);
	const uint8_t *end = memchr(rest.ptr, '\n', MIN(rest.len, GREETING_LINE_MAX));
	if (!end)
		return rest.len < GREETING_LINE_MAX ? -EAGAIN : -EBADMSG;

	AUTO(buf_free) struct buf line = { 0 };
	utf8_printable(&line, (struct bytes){ rest.ptr, (size_t)(end - rest.ptr) });
	buf_drop(in, (size_t)(end + 1 - in->ptr));
	return parse(buf_str(&line), out);
}

void greeting_send(const struct error *err)
{
	AUTO(buf_free) struct buf line = { 0 };

	buf_puts(&line, MARK);
	if (err) {
		buf_printf(&line, "error %s ", error_kind_name(err->kind));
		utf8_printable(&line, bytes_of(err->message));
	} else {
		buf_puts(&line, "open");
	}
	buf_byte(&line, '\n');
	fd_write_all(STDOUT_FILENO, buf_bytes(&line));
}

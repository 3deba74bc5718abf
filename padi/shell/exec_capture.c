#include "padi/shell/exec_capture.h"

#include <ctype.h>
#include <stdio.h>

#include "padi/base/text.h"

#define EXEC_MARK "\33]633;P;KoluExec="
enum { ESC = 0x1b, MARK_MAX = 48 };

void capture_free(struct capture *c)
{
	buf_free(&c->output);
	buf_free(&c->held);
}

static void keep(struct capture *c, struct bytes data)
{
	if (c->state != CAPTURE_RUNNING)
		return;
	buf_add(&c->output, data.ptr, data.len);
	if (c->output.len / 2 > c->max)
		c->truncated |= buf_keep_tail(&c->output, c->max);
}

/* Whether mark is prefix, a status, then suffix. */
static bool has_status(const char *mark, const char *prefix, const char *suffix, int *status_out)
{
	if (!starts_with(mark, prefix))
		return false;
	mark += strlen(prefix);
	size_t digits = strspn(mark, "0123456789");

	if (!digits || digits > 3 || !streq(mark + digits, suffix))
		return false;
	*status_out = (int)strtol(mark, NULL, 10);
	return true;
}

bool capture_is_shell_end(const struct capture *c, struct bytes text, int *status_out)
{
	AUTO(freep) char *mark = xstrndup((const char *)text.ptr, text.len);
	char from_shell[MARK_MAX];

	snprintf(from_shell, sizeof from_shell, ";aid=%d", c->shell);
	return has_status(mark, "D;", from_shell, status_out);
}

void capture_cut_short(struct capture *c, int status)
{
	if (capture_is_over(c))
		return;
	c->state = c->state == CAPTURE_BEFORE ? CAPTURE_NOT_RUN : CAPTURE_CUT_SHORT;
	c->status = status;
}

/* Returns whether the sequence in held is one of ours. */
static bool read_mark(struct capture *c)
{
	const char *mark = buf_str(&c->held);
	char start[MARK_MAX], end[MARK_MAX];
	const char *shell_mark = text_after(mark, "\33]133;");
	int status;

	snprintf(start, sizeof start, EXEC_MARK "%s\a", c->tag);
	snprintf(end, sizeof end, EXEC_MARK "%s:", c->tag);
	if (streq(mark, start)) {
		c->state = CAPTURE_RUNNING;
		c->output.len = 0;
		c->lost = c->truncated = false;
	} else if (has_status(mark, end, "\a", &c->status)) {
		c->state = CAPTURE_DONE;
	} else if (shell_mark && capture_is_shell_end(c,
	                                              (struct bytes){ (const uint8_t *)shell_mark,
	                                                              strcspn(shell_mark, "\a") },
	                                              &status)) {
		capture_cut_short(c, status);
	} else {
		return false;
	}
	return true;
}

static void flush_held(struct capture *c)
{
	keep(c, buf_bytes(&c->held));
	c->held.len = 0;
}

static void feed_byte(struct capture *c, uint8_t byte)
{
	if (c->held.len && c->held.ptr[0] == '\r' && byte == '\n')
		c->held.len = 0;
	if (c->held.len && (c->held.ptr[0] == '\r' || c->held.len == MARK_MAX ||
	                    (iscntrl(byte) && byte != '\a') || (c->held.len == 1 && byte != ']')))
		flush_held(c);
	buf_byte(&c->held, byte);
	if (byte == '\a' && read_mark(c))
		c->held.len = 0;
	else if (byte == '\a' || (c->held.ptr[0] != ESC && c->held.ptr[0] != '\r'))
		flush_held(c);
}

void capture_feed(struct capture *c, struct bytes data)
{
	while (data.len && !capture_is_over(c)) {
		size_t plain = 0;

		while (!c->held.len && plain < data.len && data.ptr[plain] != ESC &&
		       data.ptr[plain] != '\r')
			plain++;
		if (plain)
			keep(c, (struct bytes){ data.ptr, plain });
		else
			feed_byte(c, data.ptr[0]);
		data = bytes_skip(data, MAX(plain, 1));
	}
}

void capture_gap(struct capture *c)
{
	if (capture_is_over(c))
		return;
	flush_held(c);
	c->state = CAPTURE_RUNNING;
	c->lost = true;
}

void capture_finish(struct capture *c)
{
	flush_held(c);
	c->truncated |= buf_keep_tail(&c->output, c->max);
}

bool capture_has_end(struct bytes output)
{
	const size_t colon_at = strlen(EXEC_MARK) + CAPTURE_TAG_SIZE - 1;

	for (const uint8_t *mark;
	     (mark = memmem(output.ptr, output.len, EXEC_MARK, strlen(EXEC_MARK)));) {
		output = bytes_skip(output, (size_t)(mark - output.ptr));
		if (output.len > colon_at && output.ptr[colon_at] == ':')
			return true;
		output = bytes_skip(output, 1);
	}
	return false;
}

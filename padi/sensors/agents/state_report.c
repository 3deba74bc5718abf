#include "padi/sensors/agents/state_report.h"

#include <stdarg.h>
#include <stdio.h>

#include "proto/lib/utf8.h"

const char *state_name(enum agent_state state)
{
	switch (state) {
	case AGENT_UNKNOWN:
		return "unknown";
	case AGENT_THINKING:
		return "thinking";
	case AGENT_TOOL_USE:
		return "tool_use";
	case AGENT_RUNNING_BACKGROUND:
		return "running_background";
	case AGENT_AWAITING_USER:
		return "awaiting_user";
	case AGENT_WAITING:
		return "waiting";
	}
	abort();
}

void line_set(char *out, size_t size, struct bytes text)
{
	AUTO(buf_free) struct buf line = { 0 };

	text.len = MIN(text.len, size + UTF8_MAX);
	utf8_printable(&line, text);
	const char *from = buf_str(&line);
	from += strspn(from, " ");
	size_t len = MIN(strlen(from), size - 1);
	while (len && ((from[len] & 0xc0) == 0x80 || from[len - 1] == ' '))
		len--;
	memcpy(out, from, len);
	out[len] = 0;
}

void line_format(char *out, size_t size, const char *format, ...)
{
	char text[QUESTION_SIZE + 2 * UTF8_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof text, format, args);
	va_end(args);
	line_set(out, size, bytes_of(text));
}

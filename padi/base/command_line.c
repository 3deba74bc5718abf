#include "padi/base/command_line.h"

#include <ctype.h>

#include "proto/base/buf.h"

char *command_take_word(const char **line)
{
	AUTO(buf_free) struct buf word = { 0 };
	const char *at = *line + strspn(*line, " \t"), *start = at;

	for (char quote = 0; *at && (quote || !strchr(" \t\n;&|()", *at)); at++) {
		if (*at == '\\' && at[1] && quote != '\'')
			buf_byte(&word, (uint8_t) * ++at);
		else if (quote ? *at == quote : *at == '\'' || *at == '"')
			quote = (char)(quote ? 0 : *at);
		else
			buf_byte(&word, (uint8_t)*at);
	}
	*line = at;
	return at == start ? NULL : xstrdup(buf_str(&word));
}

char *command_from_mark(struct bytes mark)
{
	struct buf line = { 0 };

	for (size_t i = 0; i < mark.len; i++) {
		const char *at = (const char *)mark.ptr + i;
		bool escape = mark.len - i >= 4 && at[0] == '\\' && at[1] == 'x' &&
		              isxdigit((uint8_t)at[2]) && isxdigit((uint8_t)at[3]);

		buf_byte(&line, escape ? (uint8_t)strtol((char[]){ at[2], at[3], 0 }, NULL, 16)
		                       : mark.ptr[i]);
		i += escape ? 3 : 0;
	}
	return buf_str(&line);
}

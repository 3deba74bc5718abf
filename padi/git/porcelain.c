#include "padi/git/porcelain.h"

const char *porcelain_field(struct bytes *in)
{
	const uint8_t *field = in->ptr, *end = in->len ? memchr(field, 0, in->len) : NULL;

	if (!end)
		return NULL;
	*in = bytes_skip(*in, (size_t)(end - field) + 1);
	return (const char *)field;
}

static bool has_two_paths(char letter)
{
	return letter == 'R' || letter == 'C';
}

int porcelain_status(struct bytes *in, struct status_line *out)
{
	if (!in->len)
		return 0;
	const char *line = porcelain_field(in);
	if (!line || strlen(line) < 4 || line[2] != ' ')
		return -1;
	*out = (struct status_line){ line[0], line[1], line + 3, NULL };
	if (!has_two_paths(out->staged) && !has_two_paths(out->unstaged))
		return 1;
	out->old_path = porcelain_field(in);
	return out->old_path ? 1 : -1;
}

int porcelain_diff(struct bytes *in, struct status_line *out)
{
	if (!in->len)
		return 0;
	const char *letters = porcelain_field(in);
	if (!letters || !*letters)
		return -1;
	*out = (struct status_line){ .staged = *letters, .unstaged = ' ' };
	if (has_two_paths(*letters))
		out->old_path = porcelain_field(in);
	out->path = porcelain_field(in);
	return out->path ? 1 : -1;
}

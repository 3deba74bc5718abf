#include "padi/git/porcelain.h"

#include <ctype.h>

#include "padi/base/text.h"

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

/* An entry is "TAG MODE ID STAGE", a tab, and the path. The tag is one letter, and the mode six
 * digits. */
bool porcelain_index_entry(struct bytes *in, struct index_entry *out)
{
	enum { MODE_AT = 2, ID_AT = 9 };
	const char *line = porcelain_field(in), *tab = line ? strchr(line, '\t') : NULL;

	if (!tab || tab - line < ID_AT)
		return false;
	*out = (struct index_entry){ .path = tab + 1,
		                     .is_submodule = starts_with(line + MODE_AT, "160000"),
		                     .skips_worktree = *line == 'S' || *line == 's',
		                     .assumed_unchanged = islower((unsigned char)*line) };
	memcpy(out->id, line + ID_AT, MIN(strcspn(line + ID_AT, " "), sizeof out->id - 1));
	return true;
}

bool porcelain_config_entry(struct bytes *in, struct config_entry *out)
{
	const char *scope = porcelain_field(in), *entry = porcelain_field(in);

	if (!scope || !entry)
		return false;
	size_t len = strcspn(entry, "\n");
	*out = (struct config_entry){ !word_in(scope, "system global command"),
		                      { (const uint8_t *)entry, len },
		                      entry[len] ? entry + len + 1 : NULL };
	return true;
}

char *porcelain_submodule_section(struct bytes gitmodules, const char *path)
{
	for (const char *entry; (entry = porcelain_field(&gitmodules));) {
		const char *end = strstr(entry, ".path\n");

		if (end && streq(end + strlen(".path\n"), path))
			return xstrndup(entry, (size_t)(end - entry));
	}
	return NULL;
}

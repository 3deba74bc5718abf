#include "padi/git/index_entry.h"

#include <ctype.h>
#include <stdio.h>

#include "padi/git/porcelain.h"

/* An entry is "TAG MODE ID STAGE", a tab, and the path. */
bool index_entry_take(struct bytes *listing, struct index_entry *out)
{
	const char *line = porcelain_field(listing), *tab = line ? strchr(line, '\t') : NULL;
	char tag, mode[7];

	if (!tab || sscanf(line, "%c %6s %64s", &tag, mode, out->id) != 3)
		return false;
	out->path = tab + 1;
	out->is_submodule = streq(mode, "160000");
	out->skips_worktree = tag == 'S' || tag == 's';
	out->assumed_unchanged = islower((unsigned char)tag);
	return true;
}

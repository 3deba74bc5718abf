#include "padi/git/patch.h"

#include "padi/base/text.h"

/* As far as git looks for a NUL. */
enum { SNIFFED = 8000 };

/* Every line of a hunk starts with a space, a sign or a backslash, so none passes for a heading. A
 * change of type is two sections: a deletion and a new file. */
void patch_describe(struct bytes diff, const char *old_name, const char *new_name, struct pack *out)
{
	size_t sections = 0, created = 0, deleted = 0;
	struct bytes hunk = { 0 };
	bool binary = false;

	pack_list(out, "hunks");
	while (diff.len) {
		struct bytes line = bytes_take_line(&diff);
		bool is_section = bytes_start_with(line, "diff --git "),
		     is_hunk = bytes_start_with(line, "@@ ");

		if (hunk.ptr && (is_section || is_hunk)) {
			pack_text(out, NULL, hunk);
			hunk.ptr = NULL;
		}
		if (is_hunk)
			hunk = (struct bytes){ line.ptr, 0 };
		hunk.len += line.len;
		sections += is_section;
		created += bytes_start_with(line, "new file mode");
		deleted += bytes_start_with(line, "deleted file mode");
		binary |= bytes_start_with(line, "Binary files ");
	}
	if (hunk.ptr)
		pack_text(out, NULL, hunk);
	pack_end(out);
	pack_str(out, "oldFileName", sections && created == sections ? NULL : old_name);
	pack_str(out, "newFileName", sections && deleted == sections ? NULL : new_name);
	pack_bool(out, "binary", binary);
}

void patch_from_nothing(struct bytes content, struct buf *diff)
{
	size_t lines = 0;

	buf_puts(diff, "diff --git a/ b/\nnew file mode\n");
	if (!content.len)
		return;
	if (memchr(content.ptr, 0, MIN(content.len, SNIFFED))) {
		buf_puts(diff, "Binary files differ\n");
		return;
	}
	for (struct bytes rest = content; rest.len; bytes_take_line(&rest))
		lines++;
	if (lines == 1)
		buf_puts(diff, "@@ -0,0 +1 @@\n");
	else
		buf_printf(diff, "@@ -0,0 +1,%zu @@\n", lines);
	for (struct bytes rest = content; rest.len;) {
		struct bytes line = bytes_take_line(&rest);

		buf_byte(diff, '+');
		buf_add(diff, line.ptr, line.len);
	}
	if (content.ptr[content.len - 1] != '\n')
		buf_puts(diff, "\n\\ No newline at end of file\n");
}

#include "padi/git/tracked.h"

#include "padi/base/text.h"
#include "padi/git/porcelain.h"

enum { LISTING_MAX = 256 * MIB };

void tracked_free(struct tracked *t)
{
	strv_free(&t->folders);
	strv_free(&t->submodules);
}

/* A folder's entries lie together, so it is known already if the last one added is at or below it.
 */
void tracked_add(struct tracked *t, const char *path, bool is_submodule)
{
	const char *last = t->folders.count ? t->folders.items[t->folders.count - 1] : "";

	for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
		size_t len = (size_t)(slash - path);

		if (strncmp(last, path, len) != 0 || (last[len] && last[len] != '/'))
			strv_take(&t->folders, xstrndup(path, len));
	}
	if (is_submodule)
		strv_add(&t->submodules, path);
}

void tracked_finish(struct tracked *t)
{
	texts_sort(&t->folders);
	texts_sort(&t->submodules);
}

int tracked_list(struct git_view *view, struct tracked *t, struct error *err)
{
	AUTO(child_result_free) struct child_result result = { 0 };
	struct child_request how = { .output_max = LISTING_MAX };

	if (git_view_read(view, &how, WORDS("ls-files", "--stage", "-z"), &result, err) != 0)
		return -1;
	struct bytes rest = buf_bytes(&result.out);
	for (const char *line; (line = porcelain_field(&rest));)
		if (strchr(line, '\t'))
			tracked_add(t, strchr(line, '\t') + 1, starts_with(line, "160000"));
	tracked_finish(t);
	git_view_note_submodules(view, &t->submodules);
	return 0;
}

char *tracked_unit(const struct tracked *t, const char *path)
{
	char *unit = xstrdup(path);

	for (char *slash = unit; (slash = strchr(slash, '/')); *slash++ = '/') {
		*slash = 0;
		if (!texts_have(&t->folders, unit))
			break;
	}
	return unit;
}

#include "padi/git/snapshot_scope.h"

#include "padi/base/state_root.h"
#include "padi/git/status.h"

void snapshot_scope_own_folders(const char *top, const char *store, struct strv *out)
{
	const char *folders[] = { state_root.path, state_root.machine, store };

	for (size_t i = 0; i < COUNT(folders); i++) {
		AUTO(freep) char *real = folders[i] ? realpath(folders[i], NULL) : NULL;
		const char *path = real ? path_below(real, top) : NULL;

		if (path && *path)
			strv_add(out, path);
	}
}

bool snapshot_scope_is_within(const char *path, const struct strv *folders)
{
	for (size_t i = 0; i < folders->count; i++)
		if (path_below(path, folders->items[i]))
			return true;
	return false;
}

bool snapshot_scope_is_tracked_only(struct safe_view *view)
{
	const char *home = getenv("HOME");
	AUTO(freep) char *real = home ? realpath(home, NULL) : NULL;

	return streq_ptr(real, view->directory) && status_hides_untracked(view);
}

int snapshot_scope_select_ignored(struct safe_view *view, const struct strv *paths,
                                  struct strv *out, struct error *err)
{
	AUTO(strv_free) struct strv asked = { 0 }, ignored = { 0 };

	if (!paths->count)
		return 0;
	/* The dot keeps git from reading a name as pathspec magic. */
	for (size_t i = 0; i < paths->count; i++)
		strv_take(&asked, xasprintf("./%s", paths->items[i]));
	int status = safe_view_lines(view, &(struct safe_view_options){ .input = &asked },
	                             WORDS("check-ignore", "--no-index", "--stdin", "-z"), &ignored,
	                             err);
	if (status != 0 && status != 1)
		return -1;
	for (size_t i = 0; i < ignored.count; i++)
		if (starts_with(ignored.items[i], "./"))
			strv_add(out, ignored.items[i] + strlen("./"));
	strv_sort(out);
	return 0;
}

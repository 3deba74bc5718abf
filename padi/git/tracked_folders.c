#include "padi/git/tracked_folders.h"

#include "padi/git/porcelain.h"

enum { LISTING_MAX = 256 * MIB };

void tracked_folders_free(struct tracked_folders *tracked)
{
	strv_free(&tracked->folders);
	strv_free(&tracked->submodules);
}

/* The index lists a folder's entries together. So a folder has been added already exactly if the
 * last one added is that folder or lies below it. */
static void add_parents(struct strv *folders, const char *path)
{
	const char *last = folders->count ? folders->items[folders->count - 1] : "";

	for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
		size_t len = (size_t)(slash - path);

		if (strncmp(last, path, len) != 0 || (last[len] && last[len] != '/'))
			strv_take(folders, xstrndup(path, len));
	}
}

void tracked_folders_parse(struct bytes listing, struct tracked_folders *out)
{
	for (struct index_entry entry; porcelain_index_entry(&listing, &entry);) {
		add_parents(&out->folders, entry.path);
		if (entry.is_submodule)
			strv_add(&out->submodules, entry.path);
	}
	strv_sort(&out->folders);
	strv_sort(&out->submodules);
}

void tracked_folders_cache(const struct tracked_folders *tracked, struct safe_view *view)
{
	strv_free(&view->submodules);
	view->submodules = strv_copy(&tracked->submodules);
	view->submodules_listed = true;
}

int tracked_folders_read(struct safe_view *view, struct tracked_folders *out, struct error *err)
{
	AUTO(buf_free) struct buf listing = { 0 };
	struct safe_view_options options = { .output_max = LISTING_MAX };

	if (safe_view_read(view, &options, PORCELAIN_LIST_INDEX, &listing, err))
		return -1;
	tracked_folders_parse(buf_bytes(&listing), out);
	tracked_folders_cache(out, view);
	return 0;
}

char *tracked_folders_status_path(const struct tracked_folders *tracked, const char *path)
{
	char *prefix = xstrdup(path);

	for (char *slash = prefix; (slash = strchr(slash, '/')); *slash++ = '/') {
		*slash = 0;
		if (!strv_has_sorted(&tracked->folders, prefix))
			break;
	}
	return prefix;
}

#include "padi/git/dropped_filters.h"

#include <sys/stat.h>

#include "padi/git/index_stat.h"
#include "padi/git/porcelain.h"

enum { LISTING_MAX = 256 * MIB, PATHSPECS_MAX = 64 };

int dropped_filters_select(struct safe_view *view, const struct strv *paths, struct strv *out,
                           struct error *err)
{
	AUTO(strv_free) struct strv fields = { 0 };

	if (!view->dropped_filters.count || !paths->count)
		return 0;
	if (safe_view_lines(view, &(struct safe_view_options){ .input = paths },
	                    WORDS("check-attr", "--stdin", "-z", "filter"), &fields, err))
		return -1;
	/* Each path is followed by the attribute's name and its value. */
	for (size_t i = 0; i + 2 < fields.count; i += 3)
		if (strv_has(&view->dropped_filters, fields.items[i + 2]))
			strv_add(out, fields.items[i]);
	return 0;
}

int dropped_filters_check(struct safe_view *view, struct bytes status, struct strv *unmodified,
                          struct strv *unknown, struct error *err)
{
	AUTO(strv_free) struct strv modified = { 0 }, filtered = { 0 };
	AUTO(buf_free) struct buf listing = { 0 };
	struct status_line line;
	struct stat st;

	/* A file with a staged change is dirty in any case. */
	while (view->dropped_filters.count && porcelain_status(&status, &line) > 0)
		if (line.staged == ' ' && line.unstaged == 'M')
			strv_add(&modified, line.path);
	if (dropped_filters_select(view, &modified, &filtered, err) < 0)
		return -1;
	if (!filtered.count)
		return 0;
	strv_sort(&filtered);

	int64_t index_ns = index_stat_written_ns(view->repo.git_dir);
	struct safe_view_options options = { .paths = filtered.count <= PATHSPECS_MAX ? &filtered
		                                                                      : NULL,
		                             .output_max = LISTING_MAX };
	if (safe_view_read(view, &options, WORDS("ls-files", "--debug", "-z", "--"), &listing, err))
		return -1;

	struct bytes rest = buf_bytes(&listing);
	for (const char *path; (path = porcelain_field(&rest));) {
		AUTO(freep) char *file = xasprintf("%s/%s", view->directory, path);
		struct index_stat cached = index_stat_take(&rest);

		if (!strv_has_sorted(&filtered, path))
			continue;
		bool comparable = cached.size && lstat(file, &st) == 0;
		/* git too calls a file of another size modified, without running its filter. */
		if (comparable && cached.size != (uint32_t)st.st_size)
			continue;
		bool untouched = comparable && index_stat_matches(&cached, &st, index_ns);
		strv_add(untouched ? unmodified : unknown, path);
	}
	return 0;
}

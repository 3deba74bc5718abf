#include "padi/git/dropped_filters.h"

#include <sys/stat.h>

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

/* What the index recorded of a file when git last filtered it. */
struct index_stat {
	int64_t ctime_ns, mtime_ns;
	uint32_t size; /* 0 if git has marked the file to be read again */
};

static int64_t nanoseconds(struct timespec t)
{
	return (int64_t)(uint32_t)t.tv_sec * 1000000000 + t.tv_nsec;
}

static int64_t parse_time(const char *text)
{
	char *end;
	time_t seconds = strtoll(text, &end, 10);

	return nanoseconds(
	        (struct timespec){ seconds, *end == ':' ? strtol(end + 1, NULL, 10) : 0 });
}

/* `git ls-files --debug -z` prints five indented lines after each path. A line that is not
 * understood leaves its field zero, so the file's state will be unknown. */
static struct index_stat take_index_stat(struct bytes *in)
{
	struct index_stat cached = { 0 };

	for (int i = 0; i < 5; i++) {
		struct bytes taken = bytes_take_line(in);
		AUTO(freep) char *line = xstrndup((const char *)taken.ptr, taken.len);
		const char *value;

		if ((value = text_after(line, "  ctime: ")))
			cached.ctime_ns = parse_time(value);
		else if ((value = text_after(line, "  mtime: ")))
			cached.mtime_ns = parse_time(value);
		else if ((value = text_after(line, "  size: ")))
			cached.size = (uint32_t)strtoul(value, NULL, 10);
	}
	return cached;
}

int dropped_filters_check(struct safe_view *view, struct bytes status, struct strv *unmodified,
                          struct strv *unknown, struct error *err)
{
	AUTO(strv_free) struct strv modified = { 0 }, filtered = { 0 };
	AUTO(buf_free) struct buf listing = { 0 };
	AUTO(freep) char *index = xasprintf("%s/index", view->repo.git_dir);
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

	int64_t index_ns = stat(index, &st) == 0 ? nanoseconds(st.st_mtim) : 0;
	struct safe_view_options options = { .paths = filtered.count <= PATHSPECS_MAX ? &filtered
		                                                                      : NULL,
		                             .output_max = LISTING_MAX };
	if (safe_view_read(view, &options, WORDS("ls-files", "--debug", "-z", "--"), &listing, err))
		return -1;

	struct bytes rest = buf_bytes(&listing);
	for (const char *path; (path = porcelain_field(&rest));) {
		AUTO(freep) char *file = xasprintf("%s/%s", view->directory, path);
		struct index_stat cached = take_index_stat(&rest);

		if (!strv_has_sorted(&filtered, path))
			continue;
		bool comparable = cached.size && lstat(file, &st) == 0;
		/* git too calls a file of another size modified, without running its filter. */
		if (comparable && cached.size != (uint32_t)st.st_size)
			continue;
		/* git reads a file again if it was written in the same second as the index. The
		 * nanoseconds can still show that it was written earlier, and not since. */
		bool untouched = comparable && cached.ctime_ns == nanoseconds(st.st_ctim) &&
		                 cached.mtime_ns == nanoseconds(st.st_mtim) &&
		                 cached.mtime_ns < index_ns;
		strv_add(untouched ? unmodified : unknown, path);
	}
	return 0;
}

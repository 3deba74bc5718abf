#include "padi/git/filtered.h"

#include <sys/stat.h>

#include "padi/base/text.h"
#include "padi/git/porcelain.h"
#include "proto/lib/fd.h"

enum { LISTING_MAX = 256 * MIB, NAMED_MAX = 64 };

int filtered_select(struct git_view *v, const struct strv *paths, struct strv *out,
                    struct error *err)
{
	AUTO(child_result_free) struct child_result result = { 0 };
	AUTO(buf_free) struct buf question = { 0 };

	if (!v->dropped_filters.count || !paths->count)
		return 0;
	for (size_t i = 0; i < paths->count; i++)
		buf_printf(&question, "%s%c", paths->items[i], 0);
	AUTO(closep) int input = fd_from_bytes("paths", buf_bytes(&question));
	if (input < 0)
		return FAIL_SYSTEM(err, "cannot run git in %s", v->directory);
	if (git_view_read(v, &(struct child_request){ .input = &input },
	                  WORDS("check-attr", "--stdin", "-z", "filter"), &result, err))
		return -1;

	struct bytes rest = buf_bytes(&result.out);
	for (const char *path, *filter; (path = porcelain_field(&rest)) && porcelain_field(&rest) &&
	                                (filter = porcelain_field(&rest));)
		if (strv_has(&v->dropped_filters, filter))
			strv_add(out, path);
	return 0;
}

/* What the index recorded of a file when git last filtered it. */
struct recorded {
	int64_t ctime_ns, mtime_ns;
	uint32_t size; /* 0 if git has to look again */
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

/* `git ls-files --debug -z` prints five indented lines after each path. One that is not understood
 * leaves a zero, which proves nothing. */
static struct recorded take_recorded(struct bytes *in)
{
	struct recorded r = { 0 };

	for (int i = 0; i < 5; i++) {
		struct bytes taken = bytes_take_line(in);
		AUTO(freep) char *line = xstrndup((const char *)taken.ptr, taken.len);

		if (starts_with(line, "  ctime: "))
			r.ctime_ns = parse_time(line + strlen("  ctime: "));
		else if (starts_with(line, "  mtime: "))
			r.mtime_ns = parse_time(line + strlen("  mtime: "));
		else if (starts_with(line, "  size: "))
			r.size = (uint32_t)strtoul(line + strlen("  size: "), NULL, 10);
	}
	return r;
}

/* git itself calls a file of another size modified, without running its filter. And it reads one
 * again that was written in the same second as the index, where the nanoseconds are enough. */
static enum verdict {
	UNKNOWN,
	MODIFIED,
	UNMODIFIED
} judge(const char *file, struct recorded r, int64_t index_ns)
{
	struct stat st;

	if (!r.size || lstat(file, &st) < 0)
		return UNKNOWN;
	if (r.size != (uint32_t)st.st_size)
		return MODIFIED;
	return r.ctime_ns == nanoseconds(st.st_ctim) && r.mtime_ns == nanoseconds(st.st_mtim) &&
	                       r.mtime_ns < index_ns
	               ? UNMODIFIED
	               : UNKNOWN;
}

int filtered_check(struct git_view *v, struct bytes status, struct strv *unmodified,
                   struct strv *unknown, struct error *err)
{
	AUTO(child_result_free) struct child_result result = { 0 };
	AUTO(strv_free) struct strv modified = { 0 };
	AUTO(strv_free) struct strv suspects = { 0 };
	AUTO(strv_free) struct strv words = { 0 };
	AUTO(freep) char *index = xasprintf("%s/index", v->layout.git_dir);
	struct status_line line;
	struct stat st;

	/* A file with a staged change is listed in any case. */
	while (v->dropped_filters.count && porcelain_status(&status, &line) > 0)
		if (line.staged == ' ' && line.unstaged == 'M')
			strv_add(&modified, line.path);
	if (filtered_select(v, &modified, &suspects, err) < 0)
		return -1;
	if (!suspects.count)
		return 0;
	texts_sort(&suspects);

	int64_t index_ns = stat(index, &st) == 0 ? nanoseconds(st.st_mtim) : 0;
	strv_add_all(&words, (char *const *)WORDS("ls-files", "--debug", "-z", "--"));
	for (size_t i = 0; suspects.count <= NAMED_MAX && i < suspects.count; i++)
		strv_take(&words, xasprintf(":(literal)%s", suspects.items[i]));
	if (git_view_read(v, &(struct child_request){ .output_max = LISTING_MAX },
	                  (const char *const *)words.items, &result, err))
		return -1;

	struct bytes rest = buf_bytes(&result.out);
	for (const char *path; (path = porcelain_field(&rest));) {
		AUTO(freep) char *file = xasprintf("%s/%s", v->directory, path);
		struct recorded recorded = take_recorded(&rest);
		enum verdict verdict =
		        texts_have(&suspects, path) ? judge(file, recorded, index_ns) : MODIFIED;

		if (verdict != MODIFIED)
			strv_add(verdict == UNKNOWN ? unknown : unmodified, path);
	}
	return 0;
}

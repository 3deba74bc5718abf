#include "padi/git/index_stat.h"

#include "padi/base/text.h"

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

struct index_stat index_stat_take(struct bytes *in)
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

int64_t index_stat_written_ns(const char *git_dir)
{
	AUTO(freep) char *index = xasprintf("%s/index", git_dir);
	struct stat st;

	return stat(index, &st) == 0 ? nanoseconds(st.st_mtim) : 0;
}

/* git reads a file again if it was written in the same second as the index. The nanoseconds can
 * still show that it was written earlier, and not since. */
bool index_stat_matches(const struct index_stat *cached, const struct stat *st, int64_t written_ns)
{
	return cached->size && cached->size == (uint32_t)st->st_size &&
	       cached->ctime_ns == nanoseconds(st->st_ctim) &&
	       cached->mtime_ns == nanoseconds(st->st_mtim) && cached->mtime_ns < written_ns;
}

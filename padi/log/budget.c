#include "padi/log/budget.h"

#include "padi/base/state_root.h"
#include "proto/lib/clock.h"
#include "proto/lib/disk_space.h"

enum {
	SEGMENT_MAX = MIB,
	SEGMENTS_MIN = 32,
	DISK_LIMIT_MS = 60000,
	FILE_OVERHEAD = 16 * KIB, /* for a new file and folders, and rounding up to whole blocks */
};

struct candidate {
	const char *id;
	enum log_stream stream;
	struct segment segment;
	bool has_recent_lines;
};

uint64_t budget_segment_max(const struct log_budget *budget)
{
	return (uint64_t)MIN(MIN(budget->per_terminal, budget->total) / SEGMENTS_MIN, SEGMENT_MAX);
}

/* Within a stream the order must be that of the files, even if the clock has been set back. */
static void add_candidates(struct log *log, const char *id, enum log_stream stream, struct buf *out)
{
	AUTO(buf_free) struct buf list = { 0 };

	log_list_segments(log, stream, &list, NULL);
	struct segment *segments = (void *)list.ptr;
	size_t count = list.len / sizeof *segments;

	for (size_t i = count; i--;) {
		bool is_last = i + 1 == count;
		struct candidate c = { id, stream, segments[i], stream == LOG_LINES };

		if (!is_last) {
			segments[i].written_ms =
			        MIN(segments[i].written_ms, segments[i + 1].written_ms);
			c.segment = segments[i];
			c.has_recent_lines &= segments[i + 1].start + STORE_HISTORY_LINES >
			                      segments[count - 1].start;
		}
		buf_add(out, &c, sizeof c);
	}
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	if (a->has_recent_lines != b->has_recent_lines)
		return a->has_recent_lines - b->has_recent_lines;
	if (a->segment.written_ms != b->segment.written_ms)
		return a->segment.written_ms < b->segment.written_ms ? -1 : 1;
	return (a->segment.start > b->segment.start) - (a->segment.start < b->segment.start);
}

/* Cut those logs down until they take at most limit bytes. If is_for_reserve, no recent lines go,
 * and nothing at all unless it is enough: other files have then filled the disk. */
static int drop_oldest(const struct strv *ids, int64_t limit, bool is_for_reserve)
{
	AUTO(buf_free) struct buf list = { 0 };
	int64_t excess = -limit;
	size_t needed = 0;
	int rc = 0;

	for (size_t i = 0; i < ids->count; i++) {
		struct log *log = log_get(ids->items[i]);

		for (enum log_stream stream = 0; stream < LOG_STREAMS; stream++)
			add_candidates(log, ids->items[i], stream, &list);
		excess += (int64_t)log_bytes(log);
		log_drop(log);
	}
	struct candidate *oldest = (void *)list.ptr;
	size_t count = list.len / sizeof *oldest;

	if (count)
		qsort(oldest, count, sizeof *oldest, compare_candidates);
	while (excess > 0 && needed < count && !(is_for_reserve && oldest[needed].has_recent_lines))
		excess -= (int64_t)log_segment_bytes(&oldest[needed++].segment);
	if (is_for_reserve && excess > 0)
		return LOG_IN_RESERVE;
	for (size_t i = 0; rc == 0 && i < needed; i++) {
		struct log *log = log_get(oldest[i].id);

		rc = log_remove_oldest(log, oldest[i].stream);
		log_drop(log);
	}
	return rc;
}

static int fit_all(int64_t limit, bool is_for_reserve)
{
	AUTO(strv_free) struct strv ids = { 0 };

	if ((int64_t)logs_bytes() <= limit)
		return 0;
	int rc = logs_list_ids(&ids);

	return rc < 0 ? rc : drop_oldest(&ids, limit, is_for_reserve);
}

static int fit_log(struct log *log, int64_t limit)
{
	AUTO(strv_free) struct strv ids = { 0 };

	if ((int64_t)log_bytes(log) <= limit)
		return 0;
	strv_add(&ids, log_id(log));
	return drop_oldest(&ids, limit, false);
}

/* Lists every log, so that logs_bytes counts it. A tentative budget is raised to the size that logs
 * have. Any other has each log cut to it. */
static int adopt(struct log_budget *budget)
{
	AUTO(strv_free) struct strv ids = { 0 };
	int rc = logs_list_ids(&ids);

	for (size_t i = 0; i < ids.count; i++) {
		AUTO(buf_free) struct buf unused = { 0 };
		struct log *log = log_get(ids.items[i]);

		log_list_segments(log, LOG_OUTPUT, &unused, NULL);
		if (budget->is_tentative)
			budget->per_terminal = MAX(budget->per_terminal, (int64_t)log_bytes(log));
		fit_log(log, budget->per_terminal);
		log_drop(log);
	}
	if (budget->is_tentative)
		budget->total = MAX(budget->total, (int64_t)logs_bytes());
	return rc;
}

static int apply(const struct log_budget *asked, struct log_budget *out)
{
	static struct log_budget last_asked, in_force;

	*out = in_force;
	if (asked->per_terminal == last_asked.per_terminal && asked->total == last_asked.total &&
	    asked->is_tentative == last_asked.is_tentative)
		return 0;
	*out = *asked;
	if (asked->is_tentative) {
		out->per_terminal = MAX(out->per_terminal, in_force.per_terminal);
		out->total = MAX(out->total, in_force.total);
	}
	int rc = adopt(out);

	if (rc == 0) {
		last_asked = *asked;
		in_force = *out;
	}
	return rc;
}

/* Some file systems, such as btrfs, show freed space only after half a minute. So the size that the
 * logs may have is worked out once a minute, or each frame would drop more of them. */
static int fit_disk(int64_t needed)
{
	static int64_t limit, valid_until_ms;
	int64_t spare = disk_space_above_reserve(state_root.machine);

	if (spare >= needed)
		return 0;
	if (clock_now_ms() >= valid_until_ms)
		limit = (int64_t)logs_bytes() + spare;
	int rc = fit_all(limit - needed, true);

	if (rc == 0 && clock_now_ms() >= valid_until_ms)
		valid_until_ms = clock_now_ms() + DISK_LIMIT_MS;
	return rc;
}

int budget_make_room(const struct log_budget *asked, struct log *log, size_t bytes)
{
	int64_t needed = (int64_t)bytes + FILE_OVERHEAD;
	struct log_budget budget;
	int rc = apply(asked, &budget);

	if (rc == 0 && needed > MIN(budget.per_terminal, budget.total))
		return LOG_TOO_LARGE;
	if (rc < 0 || (rc = fit_log(log, budget.per_terminal - needed)) < 0 ||
	    (rc = fit_all(budget.total - needed, false)) < 0)
		return rc;
	return fit_disk(needed);
}

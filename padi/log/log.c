#include "padi/log/log.h"

#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/lib/clock.h"
#include "proto/lib/file.h"

enum { DISK_BLOCK = 4 * KIB };

struct stream {
	struct segment *segments; /* oldest first */
	size_t count;
	uint64_t torn_bytes; /* the last file may be this much longer than its segment's size */
};

struct log {
	char id[ID_SIZE];  /* first, as it is the key */
	size_t references; /* under table_lock */
	_Atomic uint64_t bytes;

	pthread_mutex_t lock; /* for the rest. The event loop never takes it */
	enum { KNOWS_NOTHING, KNOWS_SEGMENTS, KNOWS_STATE } knows;
	struct stream streams[LOG_STREAMS];
	struct log_state state;
};

/* A tsearch tree of the logs that are in use or have files. */
static void *table;
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint64_t all_bytes;

static int compare_ids(const void *a, const void *b)
{
	return strcmp(a, b);
}

struct log *log_get(const char *id)
{
	pthread_mutex_lock(&table_lock);
	struct log **found = tfind(id, &table, compare_ids);
	struct log *log = found ? *found : xcalloc(1, sizeof *log);

	if (!found) {
		id_copy(log->id, id);
		pthread_mutex_init(&log->lock, NULL);
		if (!tsearch(log, &table, compare_ids))
			abort();
	}
	log->references++;
	pthread_mutex_unlock(&table_lock);
	return log;
}

void log_drop(struct log *log)
{
	if (!log)
		return;
	pthread_mutex_lock(&table_lock);
	if (!--log->references && !log->bytes) {
		tdelete(log, &table, compare_ids);
		for (size_t i = 0; i < LOG_STREAMS; i++)
			free(log->streams[i].segments);
		pthread_mutex_destroy(&log->lock);
		free(log);
	}
	pthread_mutex_unlock(&table_lock);
}

const char *log_id(const struct log *log)
{
	return log->id;
}

uint64_t log_segment_bytes(const struct segment *segment)
{
	return (segment->size / DISK_BLOCK + 1) * DISK_BLOCK;
}

uint64_t log_bytes(const struct log *log)
{
	return log->bytes;
}

uint64_t logs_bytes(void)
{
	return all_bytes;
}

static void lock(struct log *log)
{
	pthread_mutex_lock(&log->lock);
}

/* Also counts the log's bytes anew. */
static void unlock(struct log *log)
{
	uint64_t bytes = 0;

	for (const struct stream *s = log->streams; s < log->streams + LOG_STREAMS; s++) {
		for (size_t i = 0; i < s->count; i++)
			bytes += log_segment_bytes(&s->segments[i]);
		bytes += s->torn_bytes ? s->torn_bytes + DISK_BLOCK : 0;
	}
	bytes += bytes ? DISK_BLOCK : 0; /* the folder */
	all_bytes += bytes - atomic_exchange(&log->bytes, bytes);
	pthread_mutex_unlock(&log->lock);
}

static struct segment *last_segment(const struct stream *s)
{
	return s->count ? &s->segments[s->count - 1] : NULL;
}

static void add_segment(struct stream *s, struct segment segment)
{
	s->segments = xrealloc(s->segments, (s->count + 1) * sizeof segment);
	s->segments[s->count++] = segment;
}

static void forget(struct log *log)
{
	log->knows = KNOWS_NOTHING;
	log->state = (struct log_state){ 0 };
	for (struct stream *s = log->streams; s < log->streams + LOG_STREAMS; s++)
		s->count = s->torn_bytes = 0;
}

static int find_segments(struct log *log)
{
	AUTO(freep) char *folder = segment_folder(log->id);
	AUTO(strv_free) struct strv names = { 0 };
	int rc = file_list(folder, &names);

	strv_sort(&names);
	for (size_t i = 0; rc == 0 && i < names.count; i++) {
		AUTO(freep) char *path = xasprintf("%s/%s", folder, names.items[i]);
		struct segment segment = { 0 };
		enum log_stream stream;
		struct stat st;

		if (!segment_parse_name(names.items[i], &stream, &segment.start))
			continue;
		if (stat(path, &st) < 0)
			return -errno;
		segment.size = (uint64_t)st.st_size;
		segment.written_ms = st.st_mtim.tv_sec * 1000 + st.st_mtim.tv_nsec / 1000000;
		if (S_ISREG(st.st_mode))
			add_segment(&log->streams[stream], segment);
	}
	return rc;
}

static void note_frame(struct log *log, enum log_stream stream, const struct frame_head *head)
{
	log->state.end[stream] = head->end;
	if (stream == LOG_OUTPUT)
		log->state.is_mid_output = !(head->flags & FRAME_AT_REST);
	else
		log->state.lines_offset = head->offset;
	if (head->flags & FRAME_AFTER_CLEAR)
		log->state.cleared = head->start;
}

/* Find the last whole frame. The next append cuts off whatever follows it. */
static int find_end(struct log *log, enum log_stream stream)
{
	struct segment *last = last_segment(&log->streams[stream]);
	AUTO(segment_close) struct segment_file file = { 0 };
	AUTO(frame_free) struct frame frame = { 0 };

	if (!last)
		return 0;
	int rc = segment_open(&file, log->id, stream, last);
	size_t i = file.count;

	while (rc == 0 && i)
		rc = segment_read(&file, --i, &frame);
	if (rc < 0)
		return rc;
	struct frame_head head = { .end = last->start, .offset = UINT64_MAX };
	uint64_t size = 0;

	if (rc) {
		head = frame.head;
		size = file.frames[i].at + frame_size(&head);
	}
	log->streams[stream].torn_bytes = last->size - size;
	if (size < last->size)
		head.flags &= ~FRAME_AT_REST;
	last->size = size;
	note_frame(log, stream, &head);
	return 0;
}

/* A frame with FRAME_AFTER_CLEAR is the first of its stream, and only a head. */
static int find_cleared_line(struct log *log)
{
	const struct stream *lines = &log->streams[LOG_LINES];
	AUTO(segment_close) struct segment_file file = { 0 };

	if (!lines->count)
		return 0;
	struct segment first_head = lines->segments[0];

	first_head.size = MIN(first_head.size, sizeof(struct frame_head));
	int rc = segment_open(&file, log->id, LOG_LINES, &first_head);

	if (file.count && (file.frames[0].head.flags & FRAME_AFTER_CLEAR))
		log->state.cleared = file.frames[0].head.start;
	return rc;
}

/* Under the lock. */
static int load(struct log *log, bool needs_state)
{
	int rc = 0;

	if (log->knows == KNOWS_NOTHING) {
		rc = find_segments(log);
		log->knows = KNOWS_SEGMENTS;
	}
	if (rc == 0 && needs_state && log->knows == KNOWS_SEGMENTS) {
		if ((rc = find_end(log, LOG_OUTPUT)) == 0 && (rc = find_end(log, LOG_LINES)) == 0)
			rc = find_cleared_line(log);
		log->knows = KNOWS_STATE;
	}
	if (rc < 0)
		forget(log);
	return rc;
}

int log_read_state(struct log *log, struct log_state *out)
{
	lock(log);
	int rc = load(log, true);

	*out = log->state;
	unlock(log);
	return rc;
}

int log_list_segments(struct log *log, enum log_stream stream, struct buf *out,
                      struct log_state *state)
{
	const struct stream *s = &log->streams[stream];

	lock(log);
	int rc = load(log, state);

	buf_add(out, s->segments, s->count * sizeof *s->segments);
	if (state)
		*state = log->state;
	unlock(log);
	return rc;
}

/* Mark a segment as synced, unless it has grown or gone since the copy was made. */
static void note_synced(struct log *log, enum log_stream stream, const struct segment *copy)
{
	struct stream *s = &log->streams[stream];

	lock(log);
	for (size_t i = 0; i < s->count; i++) {
		if (s->segments[i].start != copy->start)
			continue;
		s->segments[i].is_named = true;
		s->segments[i].is_synced |= s->segments[i].size == copy->size;
	}
	unlock(log);
}

int log_sync(struct log *log)
{
	AUTO(buf_free) struct buf list = { 0 };
	int rc = 0;

	for (enum log_stream stream = 0; rc == 0 && stream < LOG_STREAMS; stream++) {
		list.len = 0;
		rc = log_list_segments(log, stream, &list, NULL);
		const struct segment *segments = (const void *)list.ptr;
		bool has_synced_folders = false;

		for (size_t i = 0; rc == 0 && i < list.len / sizeof *segments; i++) {
			if (segments[i].is_synced)
				continue;
			AUTO(freep) char *path = segment_path(log->id, stream, segments[i].start);

			rc = file_sync(path);
			if (rc == 0 && !segments[i].is_named && !has_synced_folders) {
				rc = segment_sync_folders(log->id);
				has_synced_folders = true;
			}
			if (rc == 0)
				note_synced(log, stream, &segments[i]);
			if (rc == -ENOENT) /* dropped meanwhile */
				rc = 0;
		}
	}
	return rc;
}

void log_check_files(struct log *log)
{
	lock(log);
	for (enum log_stream stream = 0; stream < LOG_STREAMS; stream++) {
		const struct segment *last = last_segment(&log->streams[stream]);
		AUTO(freep) char *path = last ? segment_path(log->id, stream, last->start) : NULL;
		struct stat st;

		if (last &&
		    (stat(path, &st) < 0 ? errno == ENOENT : (uint64_t)st.st_size < last->size))
			forget(log);
	}
	unlock(log);
}

/* The files are written without the lock, so a slow disk holds up no reader. */
int log_append(struct log *log, enum log_stream stream, struct buf *stored, uint64_t segment_max)
{
	const struct frame_head *head = (const void *)stored->ptr;
	struct stream *s = &log->streams[stream];

	lock(log);
	int rc = load(log, true);
	struct segment segment = s->count ? *last_segment(s) : (struct segment){ 0 };
	bool is_torn = s->torn_bytes;
	bool is_new = !s->count || (segment.size >= segment_max && segment.start < head->start);

	unlock(log);
	if (rc < 0 ||
	    (is_torn && segment.size && (rc = segment_cut(log->id, stream, &segment)) < 0))
		return rc;
	if (is_new)
		segment = (struct segment){ .start = head->start };
	rc = segment_append(log->id, stream, &segment, stored, segment_max);

	lock(log);
	s->torn_bytes = rc < 0 && !is_new ? stored->len : 0;
	if (rc == 0) {
		if (is_new)
			add_segment(s, segment);
		last_segment(s)->size += stored->len;
		last_segment(s)->written_ms = clock_epoch_ms();
		last_segment(s)->is_synced = false;
		note_frame(log, stream, head);
	}
	unlock(log);
	return rc;
}

/* Under the lock. */
static int remove_oldest(struct log *log, enum log_stream stream)
{
	struct stream *s = &log->streams[stream];

	if (!s->count)
		return 0;
	AUTO(freep) char *path = segment_path(log->id, stream, s->segments[0].start);

	if (unlink(path) < 0 && errno != ENOENT)
		return -errno;
	memmove(s->segments, s->segments + 1, --s->count * sizeof *s->segments);
	if (!s->count)
		s->torn_bytes = 0;
	return 0;
}

int log_remove_oldest(struct log *log, enum log_stream stream)
{
	AUTO(freep) char *folder = segment_folder(log->id);

	lock(log);
	int rc = remove_oldest(log, stream);

	/* An empty folder takes space too, which nothing would count. */
	if (!log->streams[LOG_OUTPUT].count && !log->streams[LOG_LINES].count)
		rmdir(folder);
	unlock(log);
	return rc;
}

int log_remove_stream(struct log *log, enum log_stream stream)
{
	lock(log);
	int rc = load(log, true);

	while (rc == 0 && log->streams[stream].count)
		rc = remove_oldest(log, stream);
	if (rc == 0)
		note_frame(log, stream, &(struct frame_head){ .flags = FRAME_AT_REST });
	if (rc == 0 && stream == LOG_LINES)
		log->state.cleared = 0;
	unlock(log);
	return rc;
}

int log_remove(struct log *log)
{
	AUTO(freep) char *folder = segment_folder(log->id);

	lock(log);
	int rc = file_remove_prefixed(folder, "");

	if (rc == 0)
		rmdir(folder);
	forget(log);
	unlock(log);
	return rc;
}

int logs_list_ids(struct strv *ids)
{
	AUTO(freep) char *folder = segment_folder("");
	AUTO(strv_free) struct strv names = { 0 };
	int rc = file_list(folder, &names);

	for (size_t i = 0; i < names.count; i++)
		if (id_valid(bytes_of(names.items[i])))
			strv_add(ids, names.items[i]);
	return rc;
}

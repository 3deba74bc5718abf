/* A log's files, read as padi reads them. The input is a series of steps that each add a frame. Its
 * head is sealed and its content compressed, so that odd values get past the checksums. A step can
 * also damage the bytes of the file. */
#include <fcntl.h>
#include <unistd.h>

#include "padi/log/output.h"
#include "proto/lib/fd.h"
#include "proto/lib/file.h"
#include "proto/screen/row.h"
#include "test/support/logged_terminal.h"
#include "test/support/vt_rig.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { STEPS_MAX = 8, PAGES_MAX = 3 * STEPS_MAX };

enum step_flag {
	NEW_SEGMENT = 1 << 0,
	RAW_ROWS = 1 << 1,   /* else each byte of the content stands for a sound row */
	ALTER_HEAD = 1 << 2, /* before it is sealed */
	ALTER_FILE = 1 << 3,
	TEAR = 1 << 4,
	HAS_MARK = 1 << 5,
	FRAME_FLAGS_SHIFT = 6,
};

/* Followed by the content. */
struct step {
	uint8_t flags, content_len;
	int8_t gap; /* from the end of the last frame */
	uint8_t at, byte;
};

/* The segment that is being made. */
struct draft {
	enum log_stream stream;
	uint64_t start, end;
	struct buf file;
};

static struct log *log;
static char *folder;
static ZSTD_CCtx *zstd;

static void clean_up(void)
{
	log_root_remove(NULL);
}

static void prepare(void)
{
	/* On a disk, making and removing files would take most of the time. */
	if (access("/dev/shm", W_OK) == 0)
		setenv("TMPDIR", "/dev/shm", 1);
	RIG_CHECK(log_root_make(NULL) == 0);
	atexit(clean_up);
	log = log_get("00000000-0000-4000-8000-000000000000");
	folder = segment_folder(log_id(log));
	zstd = ZSTD_createCCtx();
}

static void write_segment(struct draft *d)
{
	if (!d->file.len)
		return;
	AUTO(freep) char *path = segment_path(log_id(log), d->stream, d->start);
	AUTO(closep) int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	RIG_CHECK(fd_write_all(fd, buf_bytes(&d->file)) == 0);
	d->file.len = 0;
}

static void add_rows(struct bytes content, struct buf *out)
{
	for (size_t i = 0; i < content.len; i++) {
		struct row_head head = { sizeof head + 1, content.ptr[i] & ROW_WRAPPED };

		buf_add(out, &head, sizeof head);
		buf_byte(out, 'a' + content.ptr[i] % 26);
	}
}

static void add_frame(struct draft *d, struct step step, struct bytes content)
{
	AUTO(frame_free) struct frame f = { 0 };
	AUTO(buf_free) struct buf stored = { 0 };
	uint64_t start = (uint64_t)MAX((int64_t)d->end + step.gap / 16, 0), positions = content.len;

	if (d->stream == LOG_LINES && !(step.flags & RAW_ROWS))
		add_rows(content, &f.content);
	else
		buf_add(&f.content, content.ptr, content.len);
	if (d->stream == LOG_LINES)
		rows_first_lines(buf_bytes(&f.content), UINT64_MAX, &positions);
	for (uint64_t i = 0; (step.flags & HAS_MARK) && i < 3; i++) {
		struct store_time_mark mark = { start + i * step.at, .epoch_ms = step.byte };

		buf_add(&f.marks, &mark, sizeof mark);
	}
	d->end = start + positions;
	f.head = (struct frame_head){ .start = start,
		                      .end = d->end,
		                      .offset = step.byte,
		                      .flags = step.flags >> FRAME_FLAGS_SHIFT };
	RIG_CHECK(frame_encode(zstd, &f, &stored) == 0);
	if (step.flags & NEW_SEGMENT) {
		write_segment(d);
		d->start = start;
	}
	if (step.flags & ALTER_HEAD)
		stored.ptr[step.at % sizeof f.head] = step.byte;
	frame_seal(&stored, d->file.len);
	buf_add(&d->file, stored.ptr, stored.len);
	if (step.flags & ALTER_FILE)
		d->file.ptr[d->file.len - 1 - step.at % d->file.len] ^= step.byte;
	if (step.flags & TEAR)
		d->file.len -= step.at % d->file.len;
}

static void write_log(enum log_stream stream, struct bytes in)
{
	struct draft d = { .stream = stream };
	struct step step;

	RIG_CHECK(file_make_directory(folder) == 0);
	for (int i = 0; i < STEPS_MAX && in.len >= sizeof step; i++) {
		memcpy(&step, in.ptr, sizeof step);
		in = bytes_skip(in, sizeof step);
		struct bytes content = { in.ptr, MIN(step.content_len % 64U, in.len) };

		add_frame(&d, step, content);
		in = bytes_skip(in, content.len);
	}
	write_segment(&d);
	buf_free(&d.file);
}

/* Each page takes a frame or a gap, so there are few. */
static void read_output(const struct log_source *source, uint64_t from, size_t max)
{
	AUTO(output_piece_free) struct output_piece piece = { 0 };

	for (int pages = 0; from < source->end; pages++) {
		RIG_CHECK(pages < PAGES_MAX && output_read(source, from, max, &piece) == 0);
		RIG_CHECK(piece.offset >= from);
		from = piece.offset + piece.data.len;
		const struct store_time_mark *marks = (const void *)piece.marks.ptr;

		for (size_t i = 0; i < piece.marks.len / sizeof *marks; i++)
			RIG_CHECK(marks[i].offset >= piece.offset && marks[i].offset <= from);
	}
}

static void render(const struct history *h)
{
	struct render_options options = { .history = true,
		                          .viewport = h->reaches_screen,
		                          .ansi = true };
	AUTO(buf_free) struct buf text = { 0 };

	RIG_CHECK(h->copy.first_line <= h->copy.end_line);
	screen_render(buf_bytes(&h->copy.image), buf_bytes(&h->copy.history), options, &text, NULL);
}

static void read_history(const struct log_source *source, uint64_t line, size_t max)
{
	AUTO(history_free) struct history h = { .source = source };
	uint64_t from = line, before = UINT64_MAX;

	for (int pages = 0; !h.reaches_screen; pages++, from = h.copy.end_line) {
		RIG_CHECK(pages < PAGES_MAX && history_read_from(&h, from, UINT64_MAX, max) == 0);
		render(&h);
	}
	for (int pages = 0; !pages || h.has_older; pages++, before = h.copy.first_line) {
		RIG_CHECK(pages < PAGES_MAX &&
		          history_read_before(&h, before, UINT64_MAX, max, STOP_AT_GAP) == 0);
		render(&h);
	}
	RIG_CHECK(history_read_before(&h, line, max, HISTORY_BYTES_MAX, CROSS_GAPS) == 0);
	render(&h);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < 2)
		return 0;
	if (!log)
		prepare();
	enum log_stream stream = data[0] % LOG_STREAMS;
	size_t max = 1 + data[0] / LOG_STREAMS;
	struct log_source source = { log_get(log_id(log)), .cols = 10, .rows = 2 };

	write_log(stream, (struct bytes){ data + 2, size - 2 });
	log_source_load_from(&source, &(struct screen_file){ 0 });
	if (stream == LOG_OUTPUT)
		read_output(&source, data[1], max);
	else
		read_history(&source, data[1], max);
	log_source_free(&source);
	RIG_CHECK(log_remove(log) == 0);
	return 0;
}

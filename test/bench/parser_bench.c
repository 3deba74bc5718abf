/* Parser and grid alone: print `kolu=N libvterm=N libtsm=N`, in MB of FILE per CPU second.
 *
 *   parser_bench FILE [NAME]     NAME runs that emulator only
 *
 * Each is a 120x40 terminal that is fed as a PTY would feed it: a CR before each LF, and at most
 * 4095 bytes a call. kolu encodes every row that scrolls off, libtsm keeps 10,000 of them and
 * libvterm none. The best of a few passes counts. */
#include <libtsm.h>
#include <stdio.h>
#include <time.h>
#include <vterm.h>

#include "kaval/vt/vt.h"
#include "proto/screen/row.h"

enum { COLS = 120, ROWS = 40, CHUNK = 4095, HISTORY_LINES = 10000, PASSES_MAX = 100 };

/* History goes round a buffer about the size of 10,000 rows. */
struct history {
	size_t len;
	uint8_t rows[MIB + ROW_SIZE_MAX];
};

static void ignore_reply(void *context UNUSED, uint64_t end UNUSED, struct bytes answer UNUSED)
{
}

static void ignore_range(void *context UNUSED, uint64_t start UNUSED, uint64_t end UNUSED)
{
}

static uint8_t *history_reserve(void *context, size_t max)
{
	struct history *history = context;

	if (history->len + max > sizeof history->rows)
		history->len = 0;
	return history->rows + history->len;
}

static void history_commit(void *context)
{
	struct history *history = context;
	struct row_head head;

	memcpy(&head, history->rows + history->len, sizeof head);
	history->len += head.size;
}

static void history_clear(void *context, bool in_frame UNUSED)
{
	((struct history *)context)->len = 0;
}

static void run_kolu(struct bytes in)
{
	static struct history history;
	struct vt_host host = {
		.context = &history,
		.reply = ignore_reply,
		.withhold = ignore_range,
		.history_reserve = history_reserve,
		.history_commit = history_commit,
		.history_clear = history_clear,
	};
	struct vt *vt = vt_new(&host, COLS, ROWS, 0);

	while (in.len)
		in = bytes_skip(
		        in, vt_feed(vt, (struct bytes){ in.ptr, MIN(in.len, CHUNK) }, false, NULL));
	vt_free(vt);
}

static void run_libvterm(struct bytes in)
{
	VTerm *vterm = vterm_new(ROWS, COLS);

	vterm_set_utf8(vterm, 1);
	vterm_screen_reset(vterm_obtain_screen(vterm), 1);
	for (size_t at = 0; at < in.len; at += CHUNK)
		vterm_input_write(vterm, (const char *)in.ptr + at, MIN(in.len - at, CHUNK));
	vterm_free(vterm);
}

static void ignore_write(struct tsm_vte *vte UNUSED, const char *text UNUSED, size_t len UNUSED,
                         void *context UNUSED)
{
}

static void run_libtsm(struct bytes in)
{
	struct tsm_screen *screen;
	struct tsm_vte *vte;

	if (tsm_screen_new(&screen, NULL, NULL) || tsm_screen_resize(screen, COLS, ROWS) ||
	    tsm_vte_new(&vte, screen, ignore_write, NULL, NULL, NULL))
		abort();
	tsm_screen_set_max_sb(screen, HISTORY_LINES);
	for (size_t at = 0; at < in.len; at += CHUNK)
		tsm_vte_input(vte, (const char *)in.ptr + at, MIN(in.len - at, CHUNK));
	tsm_vte_unref(vte);
	tsm_screen_unref(screen);
}

static double cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double best_seconds(void (*run)(struct bytes), struct bytes in)
{
	double best = 0, total = 0;

	for (int pass = 0; pass < PASSES_MAX && total < 1; pass++) {
		double start = cpu_seconds();

		run(in);
		double took = cpu_seconds() - start;
		best = pass ? MIN(best, took) : took;
		total += took;
	}
	return best;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(struct bytes);
	} emulators[] = { { "kolu", run_kolu },
		          { "libvterm", run_libvterm },
		          { "libtsm", run_libtsm } };
	AUTO(buf_free) struct buf stream = { 0 };
	const char *separator = "";
	size_t size = 0;

	if (argc < 2 || argc > 3) {
		fputs("usage: parser_bench FILE [kolu|libvterm|libtsm]\n", stderr);
		return 2;
	}
	FILE *file = fopen(argv[1], "rbe");
	if (!file) {
		perror(argv[1]);
		return 1;
	}
	for (int byte; (byte = getc_unlocked(file)) != EOF; size++) {
		if (byte == '\n')
			buf_byte(&stream, '\r');
		buf_byte(&stream, (uint8_t)byte);
	}
	fclose(file);

	for (size_t i = 0; i < COUNT(emulators); i++) {
		if (argc == 3 && !streq(argv[2], emulators[i].name))
			continue;
		printf("%s%s=%.0f", separator, emulators[i].name,
		       (double)size / 1e6 / best_seconds(emulators[i].run, buf_bytes(&stream)));
		separator = " ";
	}
	putchar('\n');
	return 0;
}

/* `kolu screenshot`. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "clients/common/output.h"
#include "clients/common/screenshot.h"
#include "proto/lib/fd.h"

enum { LINES_MAX = 200 };

/* The file is written in place, as it may be a link, a pipe or a device. */
static int save(const char *path, struct bytes png, struct error *err)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY, 0666);
	int rc = fd < 0 ? -errno : fd_write_all(fd, png);

	if (fd >= 0 && close(fd) < 0 && rc == 0)
		rc = -errno;
	return rc < 0 ? FAIL(err, ERR_SYSTEM, "cannot write %.800s: %s", path, strerror(-rc)) : 0;
}

static void report(const struct invocation *in, const struct screenshot *s, const char *path)
{
	AUTO(pack_free) struct pack json = { 0 };

	output_trailer(in, "%.8s · %" PRId64 "x%" PRId64 " · %zu bytes → %s", s->id, s->cols,
	               s->rows, s->png.len, path);
	if (!flag_value(in, "json"))
		return;
	pack_str(&json, "id", s->id);
	pack_int(&json, "cols", s->cols);
	pack_int(&json, "rows", s->rows);
	pack_int(&json, "bytes", (int64_t)s->png.len);
	pack_str(&json, "path", path);
	output_json_pack(&json);
}

static int run(struct invocation *in, struct error *err)
{
	const char *path = flag_value(in, "out") ? flag_value(in, "out") : "kolu-screenshot.png";
	const char *theme = flag_value(in, "theme"), *lines_text = flag_value(in, "lines");
	AUTO(screenshot_free) struct screenshot screenshot = { 0 };
	bool to_stdout = streq(path, "-");
	int64_t lines = 0;

	if (lines_text && parse_number(lines_text, "--lines", 1, LINES_MAX, &lines, err) < 0)
		return -1;
	if (to_stdout && flag_value(in, "json"))
		return FAIL(err, ERR_USAGE, "--json and --out - both want stdout; name a file");
	if (to_stdout && isatty(STDOUT_FILENO))
		return FAIL(err, ERR_USAGE,
		            "a PNG would garble this terminal; redirect stdout, or name a file");
	if (screenshot_take(&in->padi, in->words.items[0], lines, theme, &screenshot, err) < 0)
		return -1;
	if (to_stdout)
		output_write(buf_bytes(&screenshot.png));
	else if (save(path, buf_bytes(&screenshot.png), err) < 0)
		return -1;
	report(in, &screenshot, path);
	return 0;
}

COMMAND(screenshot, GROUP_IO, 60) = {
	.words = { "ID", .min = 1, .max = 1 },
	.summary = "Draw a terminal's screen as a PNG",
	.details = "KOLU_SCREENSHOT_FONT names a font family to use before DejaVu Sans Mono.",
	.example = "kolu screenshot build --lines 30 -o build.png",
	.flags = FLAGS(
	        { "lines", "N", "the last N lines, up to 200 (default: the screen)", false },
	        { "out", "FILE", "default: kolu-screenshot.png; - is stdout (also -o)", false },
	        { "theme", "THEME", "such as light (default: the terminal's own, or dark)", false },
	        JSON_FLAG),
	.letters = "o",
	.run = run,
};

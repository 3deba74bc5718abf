/* kolu-screenshot: the result of screen_cells on stdin, a PNG on stdout. */
#include <stdio.h>
#include <unistd.h>

#include "clients/screenshot/paint.h"
#include "proto/lib/build.h"
#include "proto/lib/fd.h"

static const char USAGE[] = "usage: kolu-screenshot [--theme THEME] <CELLS >PNG; "
                            "`kolu screenshot ID` runs it for you";

#ifdef __SANITIZE_ADDRESS__
/* fontconfig's caches hold offsets where a leak checker looks for pointers. */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
	return "leak:libfontconfig\n";
}

const char *__lsan_default_options(void);
const char *__lsan_default_options(void)
{
	return "print_suppressions=0";
}
#endif

static cairo_status_t append(void *out, const unsigned char *data, unsigned len)
{
	buf_add(out, data, len);
	return CAIRO_STATUS_SUCCESS;
}

static int write_png(cairo_surface_t *surface, struct error *err)
{
	AUTO(buf_free) struct buf png = { 0 };
	cairo_status_t status = cairo_surface_write_to_png_stream(surface, append, &png);

	if (status != CAIRO_STATUS_SUCCESS)
		return FAIL(err, ERR_NOT_DRAWN, "cannot make a PNG: %s",
		            cairo_status_to_string(status));
	int rc = fd_write_all(STDOUT_FILENO, buf_bytes(&png));
	return rc < 0 ? FAIL(err, ERR_SYSTEM, "cannot write the PNG: %s", strerror(-rc)) : 0;
}

static int render(const char *theme_name, struct error *err)
{
	const struct theme *theme = theme_name ? theme_find(theme_name, err) : themes;
	const char *font = getenv("KOLU_SCREENSHOT_FONT");
	AUTO(buf_free) struct buf input = { 0 };
	AUTO(cell_grid_free) struct cell_grid grid = { 0 };

	if (!theme)
		return -1;
	int rc = fd_read_all(STDIN_FILENO, WIRE_REPLY_MAX, &input);
	if (rc < 0)
		return FAIL(err, ERR_SYSTEM, "cannot read the cells: %s", strerror(-rc));
	if (cell_grid_read(buf_bytes(&input), &grid, err) < 0)
		return -1;

	cairo_surface_t *surface = paint_grid(&grid, theme, font && *font ? font : NULL, err);
	if (!surface)
		return -1;
	rc = write_png(surface, err);
	cairo_surface_destroy(surface);
	return rc;
}

int main(int argc, char **argv)
{
	bool themed = argc == 3 && streq(argv[1], "--theme");
	struct error err;

	if (argc == 2 && streq(argv[1], "--version"))
		return printf("kolu-screenshot %s (build %s)\n", build_version, build_id) < 0;
	if (argc == 2 && streq(argv[1], "--help"))
		return puts(USAGE) < 0;
	if ((argc > 1 && !themed) || isatty(STDIN_FILENO))
		error_set(&err, ERR_USAGE, "%s", USAGE);
	else if (render(themed ? argv[2] : NULL, &err) == 0)
		return 0;
	fprintf(stderr, "%s\n", err.message);
	return 1;
}

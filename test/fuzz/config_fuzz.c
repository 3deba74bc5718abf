/* Any bytes as a config file. Nothing from it can steer a terminal or a shell, and saving it as
 * Windows does changes nothing. */
#include "proto/config/config.h"
#include "proto/config/ini_file.h"
#include "proto/lib/utf8.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void describe(struct bytes text, struct buf *out)
{
	AUTO(config_free) struct config c = { 0 };

	config_parse("config.ini", text, &c);
	const struct strv *agents = &c.values[CONFIG_SHELL_AGENTS].words;
	buf_printf(out, "%d", c.values[CONFIG_HISTORY_SAVE].on);
	for (size_t i = 0; i < agents->count; i++) {
		if (strpbrk(agents->items[i], " \t\n'\"`$\\;&|<>(){}[]*?~#=/!"))
			abort();
		buf_printf(out, " %s", agents->items[i]);
	}
	for (size_t i = 0; i < c.problems.count; i++) {
		const char *problem = c.problems.items[i];

		if (i > INI_PROBLEMS_MAX || !utf8_valid(bytes_of(problem)) ||
		    strpbrk(problem, "\033\r\n\a"))
			abort();
		buf_puts(out, problem);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(buf_free) struct buf windows = { 0 }, plain = { 0 }, again = { 0 };

	if (utf8_skip_bom((struct bytes){ data, size }).len == size)
		buf_puts(&windows, "\ufeff");
	for (size_t i = 0; i < size; i++) {
		if (data[i] == '\n' && (!i || data[i - 1] != '\r'))
			buf_byte(&windows, '\r');
		buf_byte(&windows, data[i]);
	}
	describe((struct bytes){ data, size }, &plain);
	describe(buf_bytes(&windows), &again);
	if (!bytes_equal(buf_bytes(&plain), buf_bytes(&again)))
		abort();
	return 0;
}

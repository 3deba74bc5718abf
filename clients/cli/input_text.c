#include "clients/cli/input_text.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clients/common/argument_parser.h"
#include "proto/lib/fd.h"
#include "proto/lib/file.h"

static bool stdin_is_text(void)
{
	struct stat st;

	return fstat(STDIN_FILENO, &st) == 0 && (S_ISFIFO(st.st_mode) || S_ISREG(st.st_mode));
}

/* NULL without --file, and for `--file -`. */
static const char *file_of(const struct invocation *in)
{
	const char *file = flag_value(in, "file");

	return file && !streq(file, "-") ? file : NULL;
}

static bool reads_stdin(const struct invocation *in)
{
	return stdin_is_text() || (flag_value(in, "file") && !file_of(in));
}

int input_text_sources(const struct invocation *in)
{
	return (in->words.count > 1) + !!file_of(in) + reads_stdin(in);
}

const char *input_text_stdin_hint(const struct invocation *in)
{
	return reads_stdin(in) ? " (stdin counts, as it is a pipe or a file; add </dev/null)" : "";
}

static int read_text(const struct invocation *in, struct buf *text, struct error *err)
{
	const char *file = file_of(in);
	int rc = 0;

	for (size_t i = 1; i < in->words.count; i++)
		buf_printf(text, "%s%s", i > 1 ? " " : "", in->words.items[i]);
	if (in->words.count == 1)
		rc = file ? file_read(file, VERB_INPUT_MAX, text)
		          : fd_read_all(STDIN_FILENO, VERB_INPUT_MAX, text);
	if (rc == -EFBIG || text->len > VERB_INPUT_MAX)
		return FAIL(err, ERR_TOO_LARGE,
		            "the text is over the limit of %d MiB; nothing was sent",
		            VERB_INPUT_MAX / MIB);
	if (rc < 0)
		return FAIL(err, ERR_SYSTEM, "cannot read %s: %s", file ? file : "stdin",
		            strerror(-rc));
	return text->len ? 0 : FAIL(err, ERR_USAGE, "the text is empty; nothing was sent");
}

int input_text_pack(const struct invocation *in, struct pack *args, struct error *err)
{
	AUTO(buf_free) struct buf text = { 0 };

	if (input_text_sources(in) != 1)
		return FAIL(err, ERR_USAGE,
		            "give the text one way: as words, with --file or on stdin%s",
		            input_text_stdin_hint(in));
	if (read_text(in, &text, err) < 0)
		return -1;
	pack_bin(args, "text", buf_bytes(&text));
	return 0;
}

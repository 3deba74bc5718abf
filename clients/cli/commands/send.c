#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clients/cli/arguments.h"
#include "clients/cli/output.h"
#include "proto/base/fd.h"
#include "proto/base/file.h"
#include "proto/base/id.h"
#include "proto/keys/names.h"

/* padi may hold input for 30 s, and kaval then has 8 s to take it. */
enum { SEND_MS = 45000 };

static bool stdin_is_text(void)
{
	struct stat st;

	return fstat(STDIN_FILENO, &st) == 0 && (S_ISFIFO(st.st_mode) || S_ISREG(st.st_mode));
}

/* NULL for none, and for stdin. */
static const char *file_of(const struct invocation *in)
{
	const char *file = flag_value(in, "file");

	return file && !streq(file, "-") ? file : NULL;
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
		return FAIL(err, "too-large",
		            "the text is over the limit of %d MiB; nothing was sent",
		            VERB_INPUT_MAX / MIB);
	if (rc < 0)
		return FAIL(err, "system", "cannot read %s: %s", file ? file : "stdin",
		            strerror(-rc));
	return text->len ? 0 : FAIL(err, "usage", "the text is empty; nothing was sent");
}

static int pack_input(const struct invocation *in, const struct strv *keys, struct pack *args,
                      struct error *err)
{
	bool piped = stdin_is_text() || (flag_value(in, "file") && !file_of(in));
	int sources = (in->words.count > 1) + !!file_of(in) + piped;
	const char *hint =
	        piped ? " (stdin counts, as it is a pipe or a file; add </dev/null)" : "";
	AUTO(buf_free) struct buf text = { 0 };

	if (flag_value(in, "paste") && flag_value(in, "no-paste"))
		return FAIL(err, "usage", "give --paste or --no-paste, not both");
	if (sources > 1)
		return FAIL(err, "usage",
		            "give the text one way: as words, with --file or on stdin%s", hint);
	if (sources && keys->count)
		return FAIL(err, "usage", "send the text and the --key in separate commands%s",
		            hint);
	if (!sources && !keys->count)
		return FAIL(err, "usage", "nothing to send: give text, --file, stdin or --key");

	for (size_t i = 0; i < keys->count; i++)
		if (key_encode(keys->items[i], (struct key_modes){ 0 }, &text, err) < 0)
			return -1;
	if (keys->count) {
		pack_strv(args, "keys", keys);
		return 0;
	}
	if (read_text(in, &text, err) < 0)
		return -1;
	pack_bin(args, "text", buf_bytes(&text));
	pack_bool(args, "document", in->words.count == 1);
	if (flag_value(in, "paste") || flag_value(in, "no-paste"))
		pack_bool(args, "paste", flag_value(in, "paste"));
	return 0;
}

static int run(struct invocation *in, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(message_free) struct message reply = { 0 };
	AUTO(strv_free) struct strv keys = { 0 };
	AUTO(buf_free) struct buf names = { 0 };

	flag_values(in, "key", &keys);
	pack_exact(&args, "id", in->words.items[0]);
	pack_int(&args, "token", id_new_token());
	if (pack_input(in, &keys, &args, err) < 0)
		return -1;
	if (link_call(&in->padi, VERB_SEND, &args, SEND_MS, &reply, err) < 0) {
		bool unsure = streq(err->kind, "closed") || streq(err->kind, "unanswered");

		output_complaint("%s%s", err->message,
		                 unsure ? ". The input may or may not be delivered" : "");
		return 1;
	}
	if (flag_value(in, "json"))
		output_json(reply.body);
	for (size_t i = 0; i < keys.count; i++)
		buf_printf(&names, "%s%s", i ? ", " : " · keys: ", keys.items[i]);
	output_trailer(in, "sent %" PRId64 " bytes to %.8s%s%s", value_int(reply.body, "bytes", 0),
	               result_id(reply.body), value_bool(reply.body, "paste") ? " · pasted" : "",
	               buf_str(&names));
	return 0;
}

const struct command command_send = {
	.name = "send",
	.words = "ID [TEXT...]",
	.min_words = 1,
	.max_words = WORDS_ANY,
	.summary = "Type text or keys into a terminal",
	.details = "The text comes from the words, --file or piped stdin. Enter is never added.\n"
	           "Text from a file or with several lines goes as a paste, if the program takes "
	           "those.",
	.example = "kolu send build 'make test' && kolu send build --key Enter",
	.flags = FLAGS({ "key", "KEY", "Enter, Tab, Escape, Up, F5, C-c, M-x and the like", true },
	               { "file", "FILE", "send this file's content", false },
	               { "paste", NULL, "always send it as a bracketed paste", false },
	               { "no-paste", NULL, "never do", false }, JSON_FLAG),
	.run = run,
};

/* `kolu send`. */
#include <inttypes.h>

#include "clients/cli/input_text.h"
#include "clients/common/output.h"
#include "proto/keys/names.h"
#include "proto/lib/id.h"

/* padi may hold input for 30 s, and kaval then has 8 s to take it. A submission has more steps. */
enum { SEND_MS = 45000, SUBMIT_MS = 120000 };

static int pack_input(const struct invocation *in, struct pack *args, struct error *err)
{
	int sources = input_text_sources(in);
	AUTO(strv_free) struct strv keys = { 0 };
	AUTO(buf_free) struct buf scratch = { 0 };

	flag_values(in, "key", &keys);
	if (flag_value(in, "paste") && flag_value(in, "no-paste"))
		return FAIL(err, ERR_USAGE, "give --paste or --no-paste, not both");
	if (sources && keys.count)
		return FAIL(err, ERR_USAGE,
		            "send the text and the --key in separate commands, or use --submit for "
		            "Enter%s",
		            input_text_stdin_hint(in));
	if (!sources && !keys.count)
		return FAIL(err, ERR_USAGE, "nothing to send: give text, --file, stdin or --key");
	if (keys.count && flag_value(in, "submit"))
		return FAIL(err, ERR_USAGE, "--submit goes with text, not with --key");

	for (size_t i = 0; i < keys.count; i++)
		if (key_encode(keys.items[i], (struct key_modes){ 0 }, &scratch, err) < 0)
			return -1;
	if (keys.count) {
		pack_strv(args, "keys", &keys);
		return 0;
	}
	pack_bool(args, "document", in->words.count == 1);
	pack_bool(args, "submit", flag_value(in, "submit"));
	if (flag_value(in, "paste") || flag_value(in, "no-paste"))
		pack_bool(args, "paste", flag_value(in, "paste"));
	return input_text_pack(in, args, err);
}

static int pack_hash(const struct invocation *in, struct pack *args, struct error *err)
{
	const char *hash = flag_value(in, "if-screen");

	if (hash && (strlen(hash) != 16 || strspn(hash, "0123456789abcdef") != 16))
		return FAIL(
		        err, ERR_USAGE,
		        "--if-screen takes the 16 digits that `%s snapshot --json` gives as hash",
		        endpoint_kolu(&in->endpoint));
	pack_str(args, "ifScreen", hash);
	return 0;
}

static void report(const struct invocation *in, value *sent)
{
	AUTO(strv_free) struct strv keys = { 0 };
	AUTO(buf_free) struct buf names = { 0 };

	output_json_keys(in, sent, WORDS("id", "bytes", "paste", "keys", "offset"));
	value_strv(sent, "keys", &keys);
	for (size_t i = 0; i < keys.count; i++)
		buf_printf(&names, "%s%s", i ? ", " : " · keys: ", keys.items[i]);
	output_trailer(in, "sent %" PRId64 " bytes to %.8s%s%s", value_int(sent, "bytes", 0),
	               result_id(sent), value_bool(sent, "paste") ? " · pasted" : "",
	               buf_str(&names));
}

static int run(struct invocation *in, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(message_free) struct message reply = { 0 };

	pack_exact(&args, "id", in->words.items[0]);
	pack_int(&args, "token", id_new_token());
	if (pack_hash(in, &args, err) < 0 || pack_input(in, &args, err) < 0)
		return -1;
	if (rpc_call(&in->padi, VERB_SEND, &args, flag_value(in, "submit") ? SUBMIT_MS : SEND_MS,
	             &reply, err) < 0) {
		output_complaint("%s%s", err->message,
		                 input_text_may_be_sent(err)
		                         ? ". The input may or may not be delivered"
		                         : "");
		return 1;
	}
	report(in, reply.body);
	return 0;
}

COMMAND(send, GROUP_IO, 10) = {
	.words = { "ID [TEXT...]", .min = 1, .max = WORDS_ANY },
	.id = ID_ACTIVE | ID_MODIFIED,
	.summary = "Type text or keys into a terminal",
	.details =
	        "The text comes from the words, --file or piped stdin. Only --submit adds Enter.\n"
	        "Text from a file or with several lines goes as a paste, if the program takes "
	        "those.",
	.example = "kolu send build --submit 'make test'",
	.flags = FLAGS({ "key", "KEY", "Enter, Tab, Escape, Up, F5, C-c, M-x and the like", true },
	               { "file", "FILE", "send this file's content", false },
	               { "submit", NULL,
	                 "then press Enter; refused in a dialog or on a person's line", false },
	               { "if-screen", "HASH", "only if the screen is as `snapshot --json` saw it",
	                 false },
	               { "paste", NULL, "always send it as a bracketed paste", false },
	               { "no-paste", NULL, "never do", false }, JSON_FLAG),
	.run = run,
};

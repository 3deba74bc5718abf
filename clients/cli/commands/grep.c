/* `kolu grep`. */
#include <inttypes.h>

#include "clients/common/output.h"
#include "proto/verbs/pattern.h"

enum { DEFAULT_MATCHES = 10000, MATCHES_MAX = 100000, BYTES_MAX = 128 * MIB, IDS_NAMED = 10 };

static int pack_query(const struct invocation *in, struct pack *args, struct error *err)
{
	struct bytes source = bytes_of(in->words.items[0]);
	bool ignore_case = flag_value(in, "ignore-case");
	struct pattern *pattern = pattern_new_for_lines(source, ignore_case, err);

	if (!pattern)
		return -1;
	pattern_free(pattern);
	pack_bin(args, "pattern", source);
	pack_bool(args, "ignoreCase", ignore_case);
	pack_int(args, "maxBytes", BYTES_MAX);
	if (in->words.count > 1)
		pack_strv(args, "ids", &(struct strv){ in->words.items + 1, in->words.count - 1 });
	if (!flag_value(in, "max"))
		pack_int(args, "max", DEFAULT_MATCHES);
	return flag_pack_number(in, "max", 1, MATCHES_MAX, args, "max", err);
}

static void print_matches(value *matches)
{
	AUTO(buf_free) struct buf out = { 0 };

	for (size_t i = 0; i < value_count(matches); i++) {
		value *match = value_at(matches, i);
		struct bytes id = value_bytes(match, "id"), text = value_bytes(match, "text");

		buf_add(&out, id.ptr, MIN(id.len, 8));
		buf_printf(&out, ":%s%" PRId64 ":%.*s\n", value_get(match, "turn") ? "turn " : "",
		           value_int(match, "turn", value_int(match, "line", 0)), (int)text.len,
		           text.ptr);
	}
	output_text(buf_bytes(&out));
}

static void report_losses(const struct invocation *in, value *ids)
{
	AUTO(buf_free) struct buf list = { 0 };

	for (size_t i = 0; i < MIN(value_count(ids), IDS_NAMED); i++) {
		struct bytes id = value_bytes(value_at(ids, i), NULL);

		buf_puts(&list, i ? ", " : "");
		buf_add(&list, id.ptr, MIN(id.len, 8));
	}
	if (value_count(ids) > IDS_NAMED)
		buf_printf(&list, " and %zu more", value_count(ids) - IDS_NAMED);
	if (list.len)
		output_loss(in, "some history of %s was not searched", buf_str(&list));
}

static int run(struct invocation *in, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(message_free) struct message reply = { 0 };

	if (pack_query(in, &args, err) < 0 ||
	    rpc_call(&in->padi, VERB_GREP, &args, RPC_FOREVER, &reply, err) < 0)
		return -1;
	value *matches = value_get(reply.body, "matches"),
	      *unread = value_get(reply.body, "unread"), *lost = value_get(reply.body, "lostIn");
	size_t count = value_count(matches);

	if (flag_value(in, "json"))
		output_json(reply.body);
	else
		print_matches(matches);
	for (size_t i = 0; i < value_count(unread); i++) {
		AUTO(freep) char *why = rpc_message(&in->padi, value_at(unread, i), "message");

		output_complaint("%.8s was not searched: %s", result_id(value_at(unread, i)),
		                 why ? why : "");
	}
	report_losses(in, lost);
	if (value_bool(reply.body, "truncated"))
		output_trailer(in, "only the first %zu lines; --max N shows up to %d", count,
		               MATCHES_MAX);
	else
		output_trailer(in, "%zu line%s · %" PRId64 " terminal%s searched", count,
		               count == 1 ? "" : "s", value_int(reply.body, "searched", 0),
		               value_int(reply.body, "searched", 0) == 1 ? "" : "s");
	return !count;
}

COMMAND(grep, GROUP_IO, 70) = {
	.words = { "RE [ID...]", .min = 1, .max = WORDS_ANY },
	.summary = "Search the history, screens and conversations of all terminals",
	.details =
	        "RE is a PCRE2 pattern. Prints ID8:LINE:text, where LINE counts as in `history`.\n"
	        "A match in a prompt or a reply is ID8:turn N:text. Wrapped lines are searched "
	        "whole.\n"
	        "Exits 1 if nothing matched.",
	.example = "kolu grep -i 'error|failed'",
	.flags = FLAGS({ "ignore-case", NULL, "ignore letter case (also -i)", false },
	               { "max", "N", "stop after N lines (default: 10000)", false }, JSON_FLAG),
	.letters = "i",
	.run = run,
};

/* The wire: finding messages in a stream, and the verb table's own soundness. */
#include <errno.h>

#include "kaval/verbs.h"
#include "proto/verbs/verbs.h"
#include "proto/wire/message.h"
#include "test/unit/unit.h"

static int feed(struct message_reader *in, struct bytes data, struct message *out)
{
	memcpy(message_reader_reserve(in, data.len), data.ptr, data.len);
	in->data.len += data.len;
	return message_reader_next(in, out);
}

TEST(a_message_is_taken_at_its_last_byte_and_reads_back)
{
	AUTO(message_reader_free) struct message_reader in = message_reader_new(true);
	AUTO(message_free) struct message m = { 0 };
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(buf_free) struct buf wire = { 0 };

	pack_int(&args, "number", -5000000000);
	pack_exact(&args, "path", "caf\xe9");
	pack_str(&args, "text", "caf\xe9");
	pack_list(&args, "list");
	for (int i = 0; i < 70000; i++)
		pack_int(&args, NULL, i);
	pack_end(&args);
	pack_exit(&args, "exit", (struct exit_info){ EXIT_BY_SIGNAL, 9 });
	message_request(&wire, 77, "verb", &args);

	for (size_t i = 0; i < wire.len; i++)
		assert_int_equal(feed(&in, (struct bytes){ wire.ptr + i, 1 }, &m),
		                 i + 1 < wire.len ? -EAGAIN : 0);
	assert_int_equal(m.id, 77);
	assert_true(value_is(m.method, NULL, "verb"));
	assert_true(value_int(m.body, "number", 0) == -5000000000);
	assert_true(value_is(m.body, "path", "caf\xe9"));
	assert_true(value_is(m.body, "text", "caf\ufffd"));
	assert_int_equal(value_int(value_at(value_get(m.body, "list"), 69999), NULL, 0), 69999);
	assert_int_equal(value_exit(m.body, "exit").value, 9);
}

TEST(the_scan_agrees_with_msgpack_c_on_the_length_of_random_values)
{
	uint64_t seed = 1;
	int whole = 0;

	for (int round = 0; round < 200000; round++) {
		struct scan scan = { .max_bytes = 64, .max_values = 64 };
		uint8_t data[64];
		size_t len, taken = 0;

		for (size_t i = 0; i < sizeof data; i++)
			data[i] = (uint8_t)(i && random_below(&seed, 3) ? random_below(&seed, 2)
			                                                : random_below(&seed, 256));
		if (scan_next(&scan, (struct bytes){ data, sizeof data }, &len) < 0)
			continue;
		msgpack_unpacked unpacked;
		msgpack_unpacked_init(&unpacked);
		assert_int_equal(msgpack_unpack_next(&unpacked, (char *)data, sizeof data, &taken),
		                 MSGPACK_UNPACK_SUCCESS);
		msgpack_unpacked_destroy(&unpacked);
		assert_int_equal(len, taken);
		whole++;
	}
	assert_true(whole > 100000);
}

TEST(a_claim_is_refused_before_its_bytes_arrive)
{
	static const struct {
		const char *start;
		int refusal;
	} CASES[] = {
		{ "\xdd\x7f\xff\xff\xff", -EMSGSIZE },
		{ "\x91\xdf\x01\x01\x01\x01", -EMSGSIZE },
		{ "\x91\xc6\xff\xff\xff\xff", -EMSGSIZE },
		{ "\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91", -ELOOP },
		{ "\x92\xc1", -EBADMSG },
		{ "{", -EBADMSG },
	};

	for (size_t i = 0; i < COUNT(CASES); i++) {
		AUTO(message_reader_free) struct message_reader in = message_reader_new(true);
		struct message m;

		assert_int_equal(feed(&in, bytes_of(CASES[i].start), &m), CASES[i].refusal);
	}
}

TEST(every_row_is_complete_and_has_one_name)
{
	struct error err;

	for (enum verb_id id = 0; id < VERBS; id++) {
		bool kaval = verbs[id].served_by == 1U << DAEMON_KAVAL;

		assert_int_equal(
		        verb_find(bytes_of(verbs[id].name), kaval ? DAEMON_KAVAL : DAEMON_PADI),
		        verbs[id].served_by ? id : VERBS);
		assert_true(verbs[id].summary && verbs[id].result && verbs[id].needs);
		assert_int_equal(kaval_handlers[id] != NULL, kaval);
		assert_int_equal(verb_check(id, 0, NULL, &err, &(struct pack){ 0 }), -1);
		assert_string_equal(error_kind_name(err.kind), "forbidden");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_message_is_taken_at_its_last_byte_and_reads_back),
		cmocka_unit_test(the_scan_agrees_with_msgpack_c_on_the_length_of_random_values),
		cmocka_unit_test(a_claim_is_refused_before_its_bytes_arrive),
		cmocka_unit_test(every_row_is_complete_and_has_one_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

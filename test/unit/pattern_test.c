/* PCRE2 is told not to check its subject, so pattern_repair_utf8 must miss nothing. */
#include "proto/lib/utf8.h"
#include "proto/verbs/pattern.h"
#include "test/unit/unit.h"

enum { LENGTH = 230 };

static void check_sanitizing(const uint8_t *text)
{
	uint8_t sanitized[LENGTH], wanted[LENGTH];
	uint32_t code;

	memcpy(sanitized, text, LENGTH);
	memcpy(wanted, text, LENGTH);
	for (size_t at = 0, size; at < LENGTH; at += MAX(size, 1))
		if (!(size = utf8_decode((struct bytes){ text + at, LENGTH - at }, &code)))
			wanted[at] = 0x1a;
	pattern_repair_utf8(sanitized, LENGTH);
	assert_memory_equal(sanitized, wanted, LENGTH);
}

TEST(sanitizing_replaces_exactly_the_malformed_bytes)
{
	static const uint8_t EDGES[] = { 'a',  0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0,
		                         0xc1, 0xc2, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5 };
	static const char *const FILLINGS[] = { "a", "é", "日", "😀", "a日😀é" };
	uint8_t text[LENGTH];

	for (size_t f = 0; f < COUNT(FILLINGS); f++)
		for (size_t at = 0; at + 1 < LENGTH; at++)
			for (size_t pair = 0; pair < COUNT(EDGES) * COUNT(EDGES); pair++) {
				size_t period = strlen(FILLINGS[f]);

				for (size_t i = 0; i < LENGTH; i++)
					text[i] = (uint8_t)FILLINGS[f][i % period];
				text[at] = EDGES[pair / COUNT(EDGES)];
				text[at + 1] = EDGES[pair % COUNT(EDGES)];
				check_sanitizing(text);
			}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sanitizing_replaces_exactly_the_malformed_bytes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

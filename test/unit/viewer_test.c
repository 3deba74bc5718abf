/* The viewer's two parsers: what it undoes on the way out, and what it makes of keys. */
#include "clients/cli/viewer/modes.h"
#include "proto/keys/tokenizer.h"
#include "test/support/vt_rig.h"
#include "test/support/vt_stream.h"
#include "test/unit/unit.h"

/* The same text must then look the same as on a terminal that was never touched. */
static const char TRIAL[] =
        "\33]2;\a\33[H\33[2Jtop\n\n\nlqk\tx\r\nwraps at the edge, and scrolls\nend\33[4Dover";

TEST(undoing_any_output_gives_back_the_default_modes)
{
	for (uint64_t round = 0; round < 3000; round++) {
		AUTO(rig_freep)
		struct rig *program = rig_new(20, 6), *window = rig_new(20, 6),
		           *fresh = rig_new(20, 6);
		AUTO(buf_free)
		struct buf output = { 0 }, undo = { 0 }, used = { 0 }, unused = { 0 };
		struct modes modes = { 0 };
		uint64_t seed = round;

		stream_random(&seed, STREAM_SEQUENCES, 60, &output);
		rig_feed(program, buf_bytes(&output));
		/* A viewer can be cut off anywhere. */
		struct bytes shown = { buf_bytes(&program->visible).ptr,
			               random_below(&seed, (uint32_t)program->visible.len + 1) };
		modes_track(&modes, shown);
		modes_undo(&modes, 20, &undo);
		rig_feed(window, shown);
		rig_feed(window, buf_bytes(&undo));

		rig_type(window, TRIAL);
		rig_type(fresh, TRIAL);
		vt_paint_modes(window->vt, &used);
		vt_paint_modes(fresh->vt, &unused);
		if (!streq(buf_str(&used), buf_str(&unused)) ||
		    screen_hash(rig_image(window)) != screen_hash(rig_image(fresh)))
			fail_msg("seed %d:\n%s\n%s", (int)round, rig_screen(window),
			         buf_str(&used));
	}
}

TEST(people_are_told_from_their_terminals)
{
	static const struct {
		const char *text;
		bool human;
		uint32_t character;
	} CASES[] = {
		{ "é", true, 0xe9 },
		{ "\33", true, 0 },
		{ "\33x", true, 0 },
		{ "\33OP", true, 0 },
		{ "\33[1;5A", true, 0 },
		{ "\33[13u", true, '\r' },
		{ "\33[96:126;2u", true, '~' },
		{ "\33[46;129u", true, '.' },
		{ "\33[46;5u", true, 0 },
		{ "\33[122;5u", true, 26 },
		{ "\33[27;5;99~", true, 3 },
		{ "\33[27;2;63~", true, '?' },
		{ "\33[<0;3;4M", true, 0 },
		{ "\33[M !!", true, 0 },
		{ "\33[200~", true, 0 },
		{ "\33[<35;3;4M", false, 0 },
		{ "\33[MC!!", false, 0 },
		{ "\33[97;1:3u", false, 0 },
		{ "\33[I", false, 0 },
		{ "\33[?62;22c", false, 0 },
		{ "\33[12;1R", false, 0 },
		{ "\33]11;rgb:0/0/0\33\\", false, 0 },
	};

	for (size_t i = 0; i < COUNT(CASES); i++) {
		struct tokenizer tokenizer = { 0 };
		struct key_token token = tokenizer_next(&tokenizer, bytes_of(CASES[i].text));

		assert_int_equal(token.text.len, strlen(CASES[i].text));
		assert_int_equal(key_token_is_human(token), CASES[i].human);
		assert_int_equal(token.character, CASES[i].character);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(undoing_any_output_gives_back_the_default_modes),
		cmocka_unit_test(people_are_told_from_their_terminals),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

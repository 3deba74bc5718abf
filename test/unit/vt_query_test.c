/* What is answered, and what viewers are kept from seeing. */
#include "test/unit/unit.h"

#include "test/support/vt_rig.h"

static void expect_reply(struct rig *rig, const char *output, const char *reply)
{
	rig->replies.len = 0;
	rig_type(rig, output);
	assert_string_equal(buf_str(&rig->replies), reply);
}

static void expect_visible(const char *output, const char *visible)
{
	AUTO(rig_freep) struct rig *rig = rig_new(80, 24);

	rig_type(rig, output);
	assert_string_equal(buf_str(&rig->visible), visible);
}

static const struct {
	const char *query, *reply;
} answered[] = {
	{ "\033[c", "\033[?62;22;52c" },
	{ "\033Z", "\033[?62;22;52c" },
	{ "\033[>0c", "\033[>1;10;0c" },
	{ "\033[=c", "\033P!|00000000\033\\" },
	{ "\033[>q", "\033P>|kolu\033\\" },
	{ "\033[5n", "\033[0n" },
	{ "\033[6n", "\033[1;1R" },
	{ "\033[?6n", "\033[?1;1R" },
	{ "\033[?996n", "\033[?997;1n" },
	{ "\033[?u", "\033[?0u" },
	{ "\033[?4m", "\033[>4;0m" },
	{ "\033[4$p", "\033[4;2$y" },
	{ "\033[?25$p", "\033[?25;1$y" },
	{ "\033[?2026$p", "\033[?2026;2$y" },
	{ "\033[?2027$p", "\033[?2027;3$y" },
	{ "\033[?2048$p", "\033[?2048;0$y" },
	{ "\033[14t", "\033[4;384;640t" },
	{ "\033[16t", "\033[6;16;8t" },
	{ "\033[18t", "\033[8;24;80t" },
	{ "\033P$qr\033\\", "\033P1$r1;24r\033\\" },
	{ "\033P$q q\033\\", "\033P1$r0 q\033\\" },
	{ "\033P$qecho\033\\", "\033P0$r\033\\" },
	{ "\033P+q544e\033\\", "\033P0+r\033\\" },
	{ "\033]4;1;?;232;?\a", "\033]4;1;rgb:cdcd/0000/0000\a\033]4;232;rgb:0808/0808/0808\a" },
	{ "\033]10;?;?\033\\", "\033]10;rgb:e5e5/e5e5/e5e5\033\\\033]11;rgb:0000/0000/0000\033\\" },
	{ "\033]7501;?\a", "\033]7501;?\033\\" },
};

TEST(a_query_is_answered_once_and_withheld)
{
	for (size_t i = 0; i < COUNT(answered); i++) {
		AUTO(rig_freep) struct rig *rig = rig_new(80, 24);

		expect_reply(rig, answered[i].query, answered[i].reply);
		assert_int_equal(rig->visible.len, 0);
	}
}

/* A terminal in echo mode sends every answer straight back. */
TEST(an_echoed_answer_is_not_answered)
{
	for (size_t i = 0; i < COUNT(answered); i++) {
		AUTO(rig_freep) struct rig *rig = rig_new(80, 24);

		if (!strstr(answered[i].reply, "7501")) /* that protocol's answer is its question */
			expect_reply(rig, answered[i].reply, "");
	}
}

TEST(what_other_terminals_would_answer_is_withheld)
{
	static const char *const dropped[] = {
		"\005",
		"\033[x",
		"\033]7577;pid=1:time=1:clear=1:mac=0\033\\",
		"\033[21t",
		"\033[11t",
		"\033[8;9;9t",
		"\033[3;0;0t",
		"\033[?3h",
		"\033[?2048h",
		"\033[?5522h",
		"\033[?15n",
		"\033[?1;1;0S",
		"\033[1;1;1;1;1;1*y",
		"\033[2$w",
		"\033[1$u",
		"\033[\"v",
		"\033['|",
		"\033[1;1;1;1;1T",
		"\033[5i",
		"\033[#R",
		"\033[> q",
		"\033 G",
		"\033%@",
		"\302\232",
		"\033]5;0;?\a",
		"\033]17;?\a",
		"\033]21;foreground=?\a",
		"\033]22;?__current__\a",
		"\033]50;?\a",
		"\033]52;c;?\a",
		"\033]52;;?\033\\",
		"\033]99;i=1:p=?;\a",
		"\033]99;p=alive;\a",
		"\033]99;a=focus,report;hi\a",
		"\033]99;c=1;hi\a",
		"\033]1337;ReportCellSize\a",
		"\033]1337;Capabilities\a",
		"\033]1337;File=inline=1:AAAA\a",
		"\033]5522;type=read\a",
		"\033_Gi=1,a=q;AAAA\033\\",
		"\033P@kitty-cmd{}\033\\",
		"\033P1000p\033\\",
		"\033Pq#0~~\033\\",
		"\033]2;a\302\234\a",
	};

	for (size_t i = 0; i < COUNT(dropped); i++) {
		AUTO(rig_freep) struct rig *rig = rig_new(80, 24);

		expect_reply(rig, dropped[i], "");
		rig_type(rig, "next");
		assert_string_equal(buf_str(&rig->visible), "next");
	}
}

TEST(what_only_a_real_terminal_can_do_reaches_it)
{
	static const char *const passed[] = {
		"\a",
		"\033]52;c;aGk=\a",
		"\033]52;;aGk=\033\\",
		"\033]9;done?\a",
		"\033]9;4;3\a",
		"\033]777;notify;a;b\a",
		"\033]99;i=1;ready?\a",
		"\033]1337;SetUserVar=a=Yg==\a",
		"\033]22;pointer\a",
		"\033]11;#102030\a",
		"\033[?1004;2031h",
		"\033[>1u",
		"\033[22;0;0t",
	};

	for (size_t i = 0; i < COUNT(passed); i++)
		expect_visible(passed[i], passed[i]);
}

TEST(a_mode_that_is_not_followed_is_cut_out_of_its_list)
{
	expect_visible("\033[?2048;1000;3h", "\033[?;1000;h");
}

TEST(a_withheld_query_leaves_nothing_to_complete)
{
	expect_visible("\033[6\033[cn", "n");
	expect_visible("\302\033[c\233c", "\302c");
	expect_visible("\033[6\r\nn", "\r\n");
}

TEST(viewers_wait_for_the_end_of_a_sequence)
{
	AUTO(rig_freep) struct rig *rig = rig_new(80, 24);

	rig_type(rig, "ab\033[3");
	assert_int_equal(vt_boundary(rig->vt), 2);
	rig_type(rig, "1m\346\227");
	assert_int_equal(vt_boundary(rig->vt), 7);
	buf_add(&rig->stream, "lost", 4);
	vt_skip(rig->vt, 4);
	assert_int_equal(vt_boundary(rig->vt), 13);
	rig_type(rig, "c");
	assert_string_equal(rig_screen(rig), "abc\n");
	assert_string_equal(buf_str(&rig->visible), "ab\033[31mlostc");
}

TEST(answers_follow_the_state)
{
	AUTO(rig_freep) struct rig *rig = rig_new(80, 24);

	expect_reply(rig, "\033[5;9r\033[?6h\033[2;3H\033[6n\033[?6$p", "\033[2;3R\033[?6;1$y");
	expect_reply(rig, "\033[1;4:3;38;5;9;48;2;1;2;3;58:5:7m\033P$qm\033\\",
	             "\033P1$r0;1;4:3;38;5;9;48;2;1;2;3;58:5:7m\033\\");
	expect_reply(rig, "\033[?1002h\033[?1002s\033[?1002l\033[?1002r\033[?1002$p",
	             "\033[?1002;1$y");
}

TEST(colours_are_the_programs_then_the_typists)
{
	AUTO(rig_freep) struct rig *rig = rig_new(80, 24);

	vt_learn(rig->vt, &(struct facts){ .colours[FACTS_BACKGROUND] = FACTS_KNOWN | 0xfffefd,
	                                   .cell_width_px = 9,
	                                   .cell_height_px = 20 });
	vt_learn(rig->vt, &(struct facts){ 0 });
	rig_reload(rig);
	expect_reply(rig, "\033]11;?\a\033[?996n\033[16t",
	             "\033]11;rgb:ffff/fefe/fdfd\a\033[?997;2n\033[6;20;9t");
	expect_reply(rig, "\033]11;rgb:1/234/5678\a\033]11;?\a", "\033]11;rgb:1111/2323/5656\a");
	expect_reply(rig, "\033]111\a\033]11;?\a", "\033]11;rgb:ffff/fefe/fdfd\a");
	expect_reply(rig, "\033]4;17;#abc\a\033]4;17;?\a", "\033]4;17;rgb:a0a0/b0b0/c0c0\a");
	expect_reply(rig, "\033]104\a\033]4;17;?\a", "\033]4;17;rgb:0000/0000/5f5f\a");
}

TEST(the_kitty_keyboard_is_offered_unless_the_typist_lacks_it)
{
	AUTO(rig_freep) struct rig *rig = rig_new(80, 24);

	expect_reply(rig, "\033[>5u\033[?u", "\033[?5u");
	vt_learn(rig->vt, &(struct facts){ .kitty_keyboard = FACTS_KITTY_ABSENT });
	expect_reply(rig, "\033[?u", "");
	assert_string_equal(buf_str(&rig->visible), "\033[>5u");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_query_is_answered_once_and_withheld),
		cmocka_unit_test(an_echoed_answer_is_not_answered),
		cmocka_unit_test(what_other_terminals_would_answer_is_withheld),
		cmocka_unit_test(what_only_a_real_terminal_can_do_reaches_it),
		cmocka_unit_test(a_mode_that_is_not_followed_is_cut_out_of_its_list),
		cmocka_unit_test(a_withheld_query_leaves_nothing_to_complete),
		cmocka_unit_test(viewers_wait_for_the_end_of_a_sequence),
		cmocka_unit_test(answers_follow_the_state),
		cmocka_unit_test(colours_are_the_programs_then_the_typists),
		cmocka_unit_test(the_kitty_keyboard_is_offered_unless_the_typist_lacks_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

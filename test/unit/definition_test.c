/* Agents' definitions: their mistakes, their patterns, and their paths into JSON. */
#include "padi/sensors/agents/agent_path.h"
#include "padi/sensors/agents/dialog_choices.h"
#include "padi/sensors/agents/jsonl.h"
#include "padi/sensors/agents/screen_rules.h"
#include "proto/agents/builtin.h"
#include "proto/agents/catalog.h"
#include "test/support/vt_rig.h"
#include "test/unit/unit.h"

#define HEAD "[agent]\nprogram = chat\n"
#define LOG HEAD "[transcript]\npath = ~/{id}\ntime = t\nprompt = p\nturn = done\n"

static struct definition *parse(const char *text)
{
	AUTO(strv_free) struct strv problems = { 0 };
	struct definition *d = definition_parse("chat", "chat.ini", bytes_of(text), &problems);

	if (!d)
		fail_msg("%s", problems.items[0]);
	return d;
}

TEST(every_built_in_definition_is_without_a_mistake)
{
	AUTO(catalog_free) struct catalog all = { 0 };
	size_t count = 0;

	catalog_read(NULL, NULL, &all);
	if (all.problems.count)
		fail_msg("%s", all.problems.items[0]);
	for (; builtin_definitions[count].kind; count++)
		assert_non_null(catalog_find(&all, builtin_definitions[count].kind));
	assert_true(count >= 9);
}

TEST(each_mistake_is_named_with_its_line)
{
	static const struct {
		const char *text, *problem; /* its start, after the file's name */
	} CASES[] = {
		{ "", ": it needs a line `program = NAME`" },
		{ "program = chat", ":1: \"program\" is under no section" },
		{ "[agent]\nversion = 2\nnovel = 1",
		  ":2: this kolu reads definitions of version 1" },
		{ "[agent]\nprogram = bash", ":2: [agent] program: it cannot be \"bash\"" },
		{ "[agent]\nprogram = $(reboot)", ":2: [agent] program: it cannot be" },
		{ "[agent]\nprogram = a b",
		  ":2: [agent] program: it cannot be \"a b\"; it takes one word" },
		{ HEAD "program = other", ":3: [agent] program: line 2 has set it already" },
		{ HEAD "extends = nobody", ":3: [agent] extends: \"nobody\" is not built in" },
		{ HEAD "pakage = x", ":3: [agent] has no key \"pakage\"; did you mean package?" },
		{ HEAD "name += x", ":3: [agent] name: it is no list" },
		{ HEAD "home = .chat", ":3: [agent] home: it cannot be \".chat\"" },
		{ HEAD "home = ${HOME}/x", ":3: [agent] home: it cannot be" },
		{ HEAD "markers = $A", ":3: [agent] markers: it cannot be" },
		{ HEAD "reader = codex", ":3: a reader needs [agent] home" },
		{ HEAD "[screens]\nworking = x",
		  ":4: \"working\" is under [screens], which is no section" },
		{ HEAD "[command]\nresume = --resume", ":4: [command] resume: it cannot be" },
		{ HEAD "[command]\nvalued = —model", ":4: [command] valued: it cannot be" },
		{ HEAD "[screen]\nworking = (x", ":4: [screen] working: the pattern is invalid" },
		{ HEAD "[screen]\nworking =", ":4: [screen] working: a pattern has 1 to" },
		{ HEAD "[screen]\nworking = {curser}",
		  ":4: [screen] working: {curser} is not {cursor}" },
		{ HEAD "[screen]\nworking = \xff", ":4: this line is not UTF-8" },
		{ HEAD "[title]\nworking = {cursor}",
		  ":4: [title] working: {cursor} means nothing here" },
		{ HEAD "[screen]\nreply = x", ":4: [screen] reply: the pattern needs a group" },
		{ HEAD "home = ~/.chat $CHAT", ":3: [agent] home: it cannot be" },
		{ HEAD "[command]\nresume = chat -r {id}",
		  ":4: [command] resume has only the words after" },
		{ HEAD "[command]\nvalued = --model <name>", ":4: [command] valued: it cannot be" },
		{ HEAD "[command]\nvalued = -m\nswitches = -m", ":5: [command] -m is in both" },
		{ HEAD "[screen]\nwaiting = ^ #{cursor}",
		  ":4: [screen] waiting: \"^\" matches even where" },
		{ HEAD "[screen]\nwaiting = /x/",
		  ":4: [screen] waiting: a pattern has no slashes" },
		{ HEAD "[screen]\nmenu = (?<qestion>x)",
		  ":4: [screen] menu: a group named qestion" },
		{ HEAD "[screen]\nworking = x", ":4: no rule says when it is `waiting`" },
		{ HEAD "[box]\ndraft = x", ":4: [box] needs a rule for `empty`" },
		{ LOG "when = role='user'", ":8: [transcript] when: expected plain double quotes" },
		{ LOG "reply = $.text", ":8: [transcript] reply: expected a path without $." },
		{ LOG "reply = parts[0]",
		  ":8: [transcript] reply: expected a condition, or an index" },
		{ HEAD "[screen]\nwaiting = ◆\ufe0e",
		  ":4: [screen] waiting: it has the combining mark U+FE0E" },
		{ HEAD "[keys]\ninterrupt = Ecs", ":4: [keys] interrupt: it cannot be \"Ecs\"" },
		{ HEAD "[transcript]\npath = {id}\ntime = t\nprompt = p\nturn = done",
		  ":4: this path is relative" },
		{ HEAD "[transcript]\npath = ~/{session}", ":4: [transcript] path: it cannot be" },
		{ HEAD "[transcript]\npath = ~/{id}", ":4: [transcript] needs the actions" },
		{ HEAD "[transcript]\npath = ~/*\ntime = t\nprompt = p\nturn = done",
		  ":4: [transcript] path needs an {id}" },
		{ HEAD "[transcript]\nlast_row = {id}.json", ":4: [transcript] last_row needs" },
		{ HEAD "[transcript]\nlast_row = a/b\nrows = r",
		  ":4: [transcript] last_row needs" },
		{ HEAD "[transcript]\nid = i\nrows = r", ":4: [transcript] with `rows` takes" },
		{ HEAD "[pid_file]\npath = ~/{id}", ":4: [pid_file] path needs a {pid}" },
		{ HEAD "[pid_file]\npath = ~/*\nid = session",
		  ":4: [pid_file] path needs a {pid}" },
		{ HEAD "[pid_file]\nreply = x", ":4: [pid_file] has no key \"reply\"" },
		{ LOG "when = type = user",
		  ":8: [transcript] when: expected no blank before the sign" },
		{ LOG "when = type==user", ":8: [transcript] when: expected a value" },
		{ LOG "when = a=1 and b=2", ":8: [transcript] when: expected only a blank" },
		{ LOG "when = a[b=1", ":8: [transcript] when: expected ] at the end" },
		{ LOG "when = a=\"b", ":8: [transcript] when: expected a closing quote" },
		{ LOG "when = @busy", ":8: [transcript] when: expected @turn" },
		{ LOG "turn = over", ":8: [transcript] turn: it cannot be \"over\"" },
		{ LOG "reply = a b", ":8: [transcript] reply: expected `if` or the end" },
		{ LOG "tool = calls", ":8: [transcript] tool: it takes the path of the calls" },
	};

	for (size_t i = 0; i < COUNT(CASES); i++) {
		AUTO(strv_free) struct strv problems = { 0 };

		assert_null(definition_parse("chat", "f", bytes_of(CASES[i].text), &problems));
		if (problems.count != 1 || !starts_with(problems.items[0] + 1, CASES[i].problem))
			fail_msg("%s\ngives %zu: %s", CASES[i].text, problems.count,
			         problems.items[0]);
	}
}

TEST(an_extension_replaces_settings_adds_to_lists_and_has_its_rules_first)
{
	AUTO(definition_freep)
	struct definition *d = parse("[command]\nvalued += --novel\n[title]\nwaiting = ^✦ idle\n"
	                             "[agent]\nextends = gemini\nprogram = fork\n");
	struct state_report own = { 0 }, inherited = { 0 };

	assert_string_equal(d->program, "fork");
	assert_true(word_in("--novel", d->syntax.valued) && word_in("--model", d->syntax.valued));
	screen_rules_read_title(d, "✦ idle", &own);
	screen_rules_read_title(d, "✦ busy", &inherited);
	assert_int_equal(own.state, AGENT_WAITING);
	assert_string_equal(own.rule, "chat.ini:4 (waiting)");
	assert_int_equal(inherited.state, AGENT_THINKING);
	assert_true(starts_with(inherited.rule, "built-in gemini.ini:"));
}

static struct viewport draw(const char *output)
{
	AUTO(rig_freep) struct rig *rig = rig_new(40, 10);
	struct viewport view = { 0 };

	rig_type(rig, output);
	assert_int_equal(viewport_open(rig_image(rig), &view), 0);
	return view;
}

static struct state_report read_screen(const char *rules, const char *output)
{
	AUTO(freep) char *text = xasprintf(HEAD "app = chat\n[screen]\n%s", rules);
	AUTO(definition_freep) struct definition *d = parse(text);
	AUTO(viewport_free) struct viewport view = draw(output);
	struct state_report report = { 0 };

	screen_rules_read_controls(d, &view, &report);
	return report;
}

TEST(the_words_of_a_screen_pattern_see_rows_cursor_and_styles)
{
	static const struct {
		const char *rule, *output;
		bool matches;
	} CASES[] = {
		{ "working = {last 2}^a", "a\r\nb\r\n\r\n", true },
		{ "working = {last 2}^a", "a\r\n\r\nb", false },
		{ "working = a\\n{last 1}b", "a\r\nb", true },
		{ "working = ^a$", "a   \r\nb", true },
		{ "working = ^日本 {cursor}$", "日本 ", true },
		{ "working = ^a.*{cursor}", "abc\33[1;2H", true },
		{ "working = ^a.*{cursor}", "abc\r\n", false },
		{ "working = a{visible}", "a", true },
		{ "working = a{visible}", "a\33[?25l", false },
		{ "working = ^a{blank}+$", "a \33[2mhint\33[0m │", true },
		{ "working = ^a{blank}+$", "a text", false },
		{ "working = ^a{colored}$", "a\33[90mb", true },
		{ "working = ^a{colored}$", "ab", false },
		{ "working = ^\\{cursor}\\p{L}x{2}", "{cursor}éxx", true },
	};

	for (size_t i = 0; i < COUNT(CASES); i++)
		if ((read_screen(CASES[i].rule, CASES[i].output).state != 0) != CASES[i].matches)
			fail_msg("case %zu: %s", i, CASES[i].rule);
}

TEST(a_pattern_that_takes_too_long_gives_no_state_and_lets_no_later_rule_give_one)
{
	struct state_report report = read_screen("working = ^(a|aa)+(a|aa)+\\d\nwaiting = a",
	                                         "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa");

	assert_true(report.is_slow);
	assert_int_equal(report.state, AGENT_UNKNOWN);
}

TEST(many_quick_matches_use_up_the_time_too)
{
	AUTO(definition_freep)
	struct definition *d = parse(HEAD "[screen]\nreply = (?<reply>\\S)\n");
	struct viewport view = { .cols = 1000, .rows = 500 };
	AUTO(freep) struct viewport_cell *cells = view.cells = xcalloc(500000, sizeof *cells);
	bool is_cut = false;

	for (size_t i = 0; i < 500000; i++)
		cells[i].code = 'x';
	free(screen_rules_read_reply(d, &view, &is_cut));
	assert_true(is_cut);
}

TEST(choices_are_the_last_run_of_matches_and_a_rule_outranks_the_usual_words)
{
	AUTO(definition_freep)
	struct definition *d =
	        parse(HEAD "[dialog]\nyes = ^Yes, go\ntext = ^Other\n"
	                   "choice = ^(?<number>\\d) \\((?:(?<selected>x)| )\\) (?<label>.+)\n");
	AUTO(viewport_free)
	struct viewport view =
	        draw("1 (x) Old\r\n2 ( ) Older\r\n────\r\n Go on?\r\n"
	             "1 ( ) Yes, for ever\r\n2 (x) Yes, go\r\n3 ( ) No\r\n4 ( ) Other");
	struct dialog dialog;

	assert_true(dialog_read(d, &view, &dialog));
	assert_string_equal(dialog.question, "Go on?");
	assert_int_equal(dialog.count, 4);
	assert_int_equal(dialog.selected, 1);
	assert_int_equal(dialog_find_yes(&dialog), 1);
	assert_int_equal(dialog_find_no(&dialog), 2);
	assert_int_equal(dialog_find_text(&dialog), 3);
}

TEST(a_rule_may_put_the_top_of_a_dialog_above_a_line)
{
	static const char SCREEN[] =
	        "Earlier\r\n────\r\n rm x\r\n────\r\n Go on?\r\n❯ 1. Yes\r\n  2. No";
	AUTO(definition_freep) struct definition *plain = parse(HEAD);
	AUTO(definition_freep) struct definition *d = parse(HEAD "[dialog]\ntop = ^─.*\\n.*\\n─\n");
	AUTO(viewport_free) struct viewport view = draw(SCREEN);
	struct dialog dialog;

	assert_true(dialog_read(plain, &view, &dialog));
	assert_string_equal(dialog.text, "Go on?");
	assert_true(dialog_read(d, &view, &dialog));
	assert_string_equal(dialog.text, "rm x Go on?");
}

TEST(a_condition_looks_into_objects_and_lists)
{
	static const char *const HOLD[] = {
		"type=a",
		"type=b|a",
		"type!=b",
		"!missing",
		"!zero",
		"missing=\"\"",
		"count=3",
		"on=true",
		"\"a.b\".c=\"x y\"",
		"parts.0.text=one",
		"parts.-1.text=two",
		"parts[kind=t].text~^one\\ntwo$",
		"parts=\"one\ntwo\"",
		"parts[pid={pid}].0.kind=t",
		"@turn !@tool",
		".",
		"parts[!text]",
	};
	static const char *const FAIL[] = {
		"type=b",
		"!type",
		"zero",
		"type=a missing",
		"parts.9",
		"parts.-9",
		"parts[kind=z]",
		"type.deeper",
		"type!~a",
		"@tool",
		"parts[pid={pid} !text]",
	};
	json_auto_t *row =
	        jsonl_parse(bytes_of("{\"type\":\"a\",\"zero\":0,\"count\":3,\"on\":true,\"a.b\":{"
	                             "\"c\":\"x y\"},\"parts\":["
	                             "{\"kind\":\"t\",\"text\":\"one\",\"pid\":7},{\"text\":"
	                             "\"hm\",\"thought\":true},{\"pid\":8},"
	                             "{\"kind\":\"t\",\"text\":\"two\"}]}"));

	for (size_t i = 0; i < COUNT(HOLD) + COUNT(FAIL); i++) {
		const char *source = i < COUNT(HOLD) ? HOLD[i] : FAIL[i - COUNT(HOLD)],
		           *in = source;
		const struct json_query_context context = { "turn", &SCREEN_RULES_BUDGET, 7 };
		AUTO(json_condition_free) struct json_condition condition = { 0 };
		AUTO(buf_free) struct buf why = { 0 };

		if (!json_condition_parse(&in, &condition, &why) ||
		    json_condition_holds(&condition, row, &context) != (i < COUNT(HOLD)))
			fail_msg("%s: %s", source, buf_str(&why));
	}
}

TEST(a_path_is_its_first_alternative_that_has_a_value)
{
	AUTO(strv_free) struct strv env = { 0 };

	strv_add_all(&env, (char *[]){ "HOME=/home/u", "EMPTY=", "NEAR=logs", NULL });
	AUTO(agent_path_free)
	struct agent_path home =
	        agent_path_choose("$UNSET/a $EMPTY ~/s/{directory}/*_{id}.jsonl", &env, "/b");
	AUTO(agent_path_free)
	struct agent_path near = agent_path_choose("$NEAR/{pid} x", &env, "/b");
	AUTO(freep)
	char *first = agent_path_fill(&home, (struct agent_path_values){ .directory = "/é.x" });
	AUTO(freep) char *second = agent_path_fill(&near, (struct agent_path_values){ .pid = 7 });
	AUTO(freep) char *id = agent_path_id(&home, "/home/u/s/my_dir/10_20_ab-1.jsonl");

	assert_string_equal(first, "/home/u/s/---x/*_*.jsonl");
	assert_string_equal(second, "/b/logs/7");
	assert_string_equal(id, "ab-1");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_built_in_definition_is_without_a_mistake),
		cmocka_unit_test(each_mistake_is_named_with_its_line),
		cmocka_unit_test(
		        an_extension_replaces_settings_adds_to_lists_and_has_its_rules_first),
		cmocka_unit_test(the_words_of_a_screen_pattern_see_rows_cursor_and_styles),
		cmocka_unit_test(
		        a_pattern_that_takes_too_long_gives_no_state_and_lets_no_later_rule_give_one),
		cmocka_unit_test(
		        choices_are_the_last_run_of_matches_and_a_rule_outranks_the_usual_words),
		cmocka_unit_test(many_quick_matches_use_up_the_time_too),
		cmocka_unit_test(a_rule_may_put_the_top_of_a_dialog_above_a_line),
		cmocka_unit_test(a_condition_looks_into_objects_and_lists),
		cmocka_unit_test(a_path_is_its_first_alternative_that_has_a_value),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

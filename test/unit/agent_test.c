/* The agent sensors' plain functions: command lines, status reports, and the agents' controls. */
#include "padi/base/definitions.h"
#include "padi/sensors/agents/agent_command.h"
#include "padi/sensors/agents/osc7501.h"
#include "padi/sensors/agents/screen_rules.h"
#include "padi/sensors/agents/transcript_pairing.h"
#include "proto/lib/clock.h"
#include "test/support/vt_rig.h"
#include "test/unit/unit.h"

/* Words are separated by spaces. */
static struct strv split(const char *line)
{
	struct strv words = { 0 };

	for (size_t len; *line; line += len + (line[len] != 0)) {
		len = strcspn(line, " ");
		strv_take(&words, xstrndup(line, len));
	}
	return words;
}

TEST(a_resume_keeps_the_flags_and_drops_the_prompt_and_the_old_conversation)
{
	static const struct {
		const char *kind, *launched, *resumed; /* NULL if it cannot be */
	} CASES[] = {
		{ "claude-code", "claude", "claude --resume ID" },
		{ "claude-code", "claude --model opus fix --verbose",
		  "claude --resume ID --model opus --verbose" },
		{ "claude-code", "claude --ide fix", "claude --resume ID --ide" },
		{ "claude-code", "claude --add-dir a b -c --model=x",
		  "claude --resume ID --add-dir a b --model=x" },
		{ "claude-code", "claude -r old --fork-session -w tree", "claude --resume ID" },
		{ "claude-code", "claude --resume=old -- --model", "claude --resume ID" },
		{ "claude-code", "claude --novel maybe-a-prompt --new=1 --newer",
		  "claude --resume ID --new=1 --newer" },
		{ "gemini", "gemini --yolo false fix", "gemini --resume ID --yolo false" },
		{ "codex", "codex -sread-only fix", "codex resume ID -sread-only" },
		{ "claude-code", "claude -rold --verbose", "claude --resume ID --verbose" },
		{ "claude-code", "claude --append-system-prompt -p",
		  "claude --resume ID --append-system-prompt -p" },
		{ "claude-code", "node --no-warnings /n/@anthropic-ai/claude-code/cli.js hi",
		  "node --no-warnings /n/@anthropic-ai/claude-code/cli.js --resume ID" },
		{ "claude-code", "/nix/bin/.claude-wrapped",
		  "/nix/bin/.claude-wrapped --resume ID" },
		{ "claude-code", "claude -p hello", NULL },
		{ "claude-code", "claude mcp list", NULL },
		{ "claude-code", "claude --version", NULL },
		{ "claude-code", "codex", NULL },
		{ "claude-code", "vim claude", NULL },
		{ "claude-code", "sh -c claude", NULL },
		{ "claude-code", "sh -ec ./deploy&&/bin/claude", NULL },
		{ "claude-code", "python3 -Ic deploy()#/claude", NULL },
		{ "claude-code", "node -e deploy()//claude", NULL },
		{ "claude-code", "bash -e /bin/claude", "bash -e /bin/claude --resume ID" },
		{ "claude-code", "/s/claude/versions/2.1.0",
		  "/s/claude/versions/2.1.0 --resume ID" },
		{ "codex", "/srv/codex/versions/2/migrate", NULL },
		{ "codex", "npx @openai/codex@1", "npx @openai/codex@1 resume ID" },
		{ "codex", "bunx -p @openai/codex codex", "bunx -p @openai/codex codex resume ID" },
		{ "codex", "npx @openai/codex-responses-api-proxy", NULL },
		{ "gemini", "node /n/@google/gemini-cli-a2a-server/index.js", NULL },
		{ "codex", "codex -m o3 -p work -i a.png b.png --yolo fix",
		  "codex resume ID -m o3 -p work --yolo" },
		{ "codex", "codex -c a=1 resume old more", "codex resume ID -c a=1" },
		{ "codex", "codex fork --last", "codex resume ID" },
		{ "codex", "codex exec fix", NULL },
		{ "gemini", "gemini -y -i fix --session-id old -m pro",
		  "gemini --resume ID -y -m pro" },
		{ "gemini", "gemini -p fix", NULL },
		{ "opencode", "opencode ../there --prompt fix -s old --agent plan",
		  "opencode --session ID --agent plan" },
		{ "opencode", "opencode run fix", NULL },
		{ "pi", "pi -nt -n title -xt bash --session old fix",
		  "pi --session ID -nt -xt bash" },
		{ "pi", "pi --mode json fix", NULL },
		{ "copilot", "copilot --deny-tool shell url -r old",
		  "copilot --resume=ID --deny-tool shell url" },
		{ "copilot", "copilot svc deploy", NULL },
		{ "grok", "grok -s old --deny Bash fix", "grok --resume ID --deny Bash" },
		{ "qwen", "qwen -c --approval-mode plan -i fix",
		  "qwen --resume ID --approval-mode plan" },
		{ "kimi-code", "kimi --agent reader -S old --plan", "kimi --session ID --plan" },
		{ "cline", "cline -v --id old --auto-approve false -i fix",
		  "cline --id ID -v --auto-approve false -i" },
		{ "cline", "cline --json fix", NULL },
		{ "cline", "cline -V", NULL },
		{ "terraform", "terraform apply", NULL },
		{ "codex", "", NULL },
	};

	for (size_t i = 0; i < COUNT(CASES); i++) {
		AUTO(strv_free) struct strv argv = split(CASES[i].launched), out = { 0 };
		AUTO(buf_free) struct buf line = { 0 };
		bool possible = agent_command_resume(CASES[i].kind, &argv, "ID", &out);

		for (size_t k = 0; k < out.count; k++)
			buf_printf(&line, "%s%s", k ? " " : "", out.items[k]);
		assert_string_equal(buf_str(&line), CASES[i].resumed ? CASES[i].resumed : "");
		assert_int_equal(possible, CASES[i].resumed != NULL);
	}
}

TEST(an_unknown_flag_is_left_out_only_if_that_can_lift_no_restriction)
{
	static const char *const CASES[][2] = {
		{ "claude --novel word --model x", "" },
		{ "claude --dangerously-skip-permissions --deny-hosts=a fix", "" },
		{ "claude --deny-hosts a", "--deny-hosts" },
		{ "claude --novel word --permission-mode bypassPermissions", "--novel" },
		{ "codex -s danger-full-access --novel word", "--novel" },
		{ "gemini --approvalMode plan", "--approvalMode" },
		{ "gemini -sy fix", "-sy" },
	};

	for (size_t i = 0; i < COUNT(CASES); i++) {
		AUTO(strv_free) struct strv argv = split(CASES[i][0]);
		struct agent_invocation cli = agent_command_parse(&argv, NULL);

		assert_string_equal(cli.unsafe_flag, CASES[i][1]);
	}
}

TEST(a_line_is_an_agents_if_one_will_read_the_keyboard)
{
	static const char *const AGENTS[] = {
		"claude",
		"A='x y' B=/c 'claude' 'a; b'",
		"cd x && codex resume",
		"env -u Y X=1 ./bin/gemini",
		"npx -y @google/gemini-cli@latest",
		"false || opencode",
		"(exec claude)",
	};
	static const char *const OTHERS[] = {
		"",
		"echo claude",
		"echo 'x; claude'",
		"claude -p hi",
		"cat x | claude",
		"codex login",
		"claudette",
		"X=claude",
		"'",
		"\\",
	};

	for (size_t i = 0; i < COUNT(AGENTS); i++)
		if (!agent_command_matches(AGENTS[i]))
			fail_msg("missed: %s", AGENTS[i]);
	for (size_t i = 0; i < COUNT(OTHERS); i++)
		if (agent_command_matches(OTHERS[i]))
			fail_msg("mistaken: %s", OTHERS[i]);
}

TEST(reports_add_up_to_the_most_urgent)
{
	static const struct {
		const char *reports, *leftovers, *app;
		enum agent_state state;
	} CASES[] = {
		{ "", "", "", AGENT_UNKNOWN },
		{ "state=clear\n", "", "", AGENT_UNKNOWN },
		{ "state=dancing:app=a\n", "", "", AGENT_UNKNOWN },
		{ "app=a:novel=1:state=error\n", "", "a", AGENT_WAITING },
		{ "state=working:id=x:app=a\n", "", "a", AGENT_THINKING },
		{ "state=working:id=x\nstate=done:app=a\n", "", "a", AGENT_RUNNING_BACKGROUND },
		{ "state=working:app=a\nstate=done:id=x\n", "", "a", AGENT_THINKING },
		{ "state=blocked:id=x\nstate=working:app=a\n", "", "a", AGENT_AWAITING_USER },
		{ "state=idle:app=a\nstate=working:id=x:app=tool\n", "", "a",
		  AGENT_RUNNING_BACKGROUND },
		{ "state=blocked:id=x\nstate=idle:app=b\n", "state=blocked:id=x\n", "b",
		  AGENT_WAITING },
		{ "state=blocked:app=a\nstate=working:id=x:app=b\n", "state=blocked:app=a\n", "b",
		  AGENT_THINKING },
		{ "state=idle:app=a\n", "state=idle:app=a\n", "a", AGENT_WAITING },
	};

	for (size_t i = 0; i < COUNT(CASES); i++) {
		struct osc7501_status status;

		osc7501_parse(bytes_of(CASES[i].reports), bytes_of(CASES[i].leftovers), &status);
		if (status.report.state != CASES[i].state || !streq(status.app, CASES[i].app))
			fail_msg("%s: %s is %s", CASES[i].reports, status.app,
			         agent_state_name(status.report.state));
	}
}

TEST(a_line_is_cut_between_characters)
{
	for (size_t size = 1; size < 12; size++) {
		char line[12];

		text_set_line(line, size, bytes_of(" €€€"));
		assert_int_equal(strlen(line), (size - 1) / 3 * 3);
	}
}

TEST(a_box_is_told_from_its_placeholder_and_from_menus)
{
	static const struct {
		const char *kind, *output;
		enum agent_box box;
	} CASES[] = {
		{ "claude-code", "❯ \33[7mT\33[0;2mry this\33[1;3H", AGENT_BOX_EMPTY },
		{ "claude-code", "❯ \33[7mT\33[0mry this\33[1;3H", AGENT_BOX_DRAFT },
		{ "claude-code", "❯ \33[7mx\33[1;3H", AGENT_BOX_DRAFT },
		{ "claude-code", "❯ 日本", AGENT_BOX_DRAFT },
		{ "claude-code", "! ", AGENT_BOX_DRAFT },
		{ "claude-code", "❯ earlier\r\n──\r\n ❯ 1. Yes\33[3;2H", AGENT_BOX_UNKNOWN },
		{ "codex", "› earlier\r\n• reply\r\n› \33[2mAsk\33[3;3H", AGENT_BOX_EMPTY },
		{ "codex", "› 1. Yes\r\n  2. No\33[?25l", AGENT_BOX_UNKNOWN },
		{ "gemini", "│ >   Type your message or @path/to/file │\33[1;5H", AGENT_BOX_EMPTY },
		{ "gemini", " * yolo", AGENT_BOX_DRAFT },
		{ "opencode",
		  "┃\r\n┃                         sidebar\r\n┃\r\n┃  "
		  "Build\r\n╹▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀\33[2;4H",
		  AGENT_BOX_EMPTY },
		{ "opencode",
		  "┃\r\n┃  x                      sidebar\r\n┃\r\n┃  "
		  "Build\r\n╹▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀\33[2;4H",
		  AGENT_BOX_DRAFT },
		{ "opencode", "", AGENT_BOX_UNKNOWN },
	};

	for (size_t i = 0; i < COUNT(CASES); i++) {
		AUTO(rig_freep) struct rig *rig = rig_new(50, 6);
		AUTO(viewport_free) struct viewport view = { 0 };

		rig_type(rig, CASES[i].output);
		assert_int_equal(viewport_open(rig_image(rig), &view), 0);
		if (screen_rules_read_box(definitions_find(CASES[i].kind), &view).box !=
		    CASES[i].box)
			fail_msg("case %zu:\n%s", i, rig_screen(rig));
	}
}

TEST(doubt_about_a_turn_ends_although_the_date_has_been_set_back)
{
	int64_t ahead = clock_epoch_ms() + 3600000;
	struct turn_start turn = { .began_at = ahead, .earliest_at = ahead };
	const struct transcript_facts facts = { .id = "known" };

	turn.began_ms = clock_now_ms();
	assert_true(transcript_pairing_is_unmatched(&facts, turn));
	turn.began_ms = clock_now_ms() - 60000;
	assert_false(transcript_pairing_is_unmatched(&facts, turn));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
		        a_resume_keeps_the_flags_and_drops_the_prompt_and_the_old_conversation),
		cmocka_unit_test(an_unknown_flag_is_left_out_only_if_that_can_lift_no_restriction),
		cmocka_unit_test(a_line_is_an_agents_if_one_will_read_the_keyboard),
		cmocka_unit_test(reports_add_up_to_the_most_urgent),
		cmocka_unit_test(a_line_is_cut_between_characters),
		cmocka_unit_test(doubt_about_a_turn_ends_although_the_date_has_been_set_back),
		cmocka_unit_test(a_box_is_told_from_its_placeholder_and_from_menus),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

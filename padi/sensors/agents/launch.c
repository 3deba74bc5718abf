#include "padi/sensors/agents/launch.h"

#include "padi/base/command_line.h"
#include "padi/base/text.h"
#include "padi/sensors/agents/adapter.h"

static bool is_preamble(const char *word)
{
	return word[strcspn(word, "=/")] == '=' || word_in(word, "env exec command nice time");
}

bool agent_is_command(const char *line)
{
	for (bool piped = false; *line; line += *line != 0) {
		AUTO(strv_free) struct strv argv = { 0 };

		for (char *word; (word = command_take_word(&line));) {
			if (!argv.count && streq(word, "-u")) /* of env */
				free(command_take_word(&line));
			else if (argv.count || !is_preamble(word))
				strv_add(&argv, word);
			free(word);
		}
		struct invocation call = adapter_recognise(&argv, NULL);
		if (call.adapter && !call.one_shot && !piped)
			return true;
		piped = line[0] == '|' && line[1] != '|';
		line += line[0] == '|' && line[1] == '|';
	}
	return false;
}

/* Claude Code files a fork only at its first prompt. Until then, the way back is to fork again. */
static void repeat_fork(const struct strv *argv, struct strv *out)
{
	if (!strv_has(argv, "--fork-session"))
		return;
	for (char *const *word = argv->items; *word; word++) {
		bool is_named = word_in(*word, "-r --resume") && word[1] && *word[1] != '-';

		if (is_named || word_in(*word, "-c --continue") ||
		    starts_with(*word, "--resume=")) {
			strv_add(out, *word);
			if (is_named)
				strv_add(out, word[1]);
			strv_add(out, "--fork-session");
			return;
		}
	}
}

bool agent_resume_command(const char *kind, const struct strv *argv, const char *session_id,
                          struct strv *out)
{
	AUTO(strv_free) struct strv flags = { 0 };
	struct invocation call = adapter_recognise(argv, &flags);

	if (!call.adapter || call.one_shot || !streq(call.adapter->kind, kind))
		return false;
	for (size_t i = 0; i <= call.program_at; i++)
		strv_add(out, argv->items[i]);
	if (session_id) {
		strv_add(out, call.adapter->syntax.resume);
		strv_add(out, session_id);
	} else if (call.adapter == &adapter_claude) {
		repeat_fork(argv, out);
	}
	for (size_t i = 0; i < flags.count; i++)
		strv_add(out, flags.items[i]);
	return true;
}

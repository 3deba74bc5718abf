#include "padi/sensors/launcher/manual_resume_hint.h"

#include <ctype.h>

#include "padi/base/agent_launcher.h"
#include "padi/base/cmdline_quoting.h"
#include "padi/base/text.h"
#include "padi/sensors/launcher/secret_filter.h"
#include "padi/sensors/launcher/shell_text_parser.h"
#include "proto/lib/buf.h"

/* Append LAUNCHER_RESUME_MARK, and then the flags that a resume keeps of an agent's command. */
static void add_flags(const struct strv *words, struct buf *out)
{
	AUTO(strv_free) struct strv flags = { 0 };

	agent_command_parse(words, &flags);
	AUTO(freep) char *text = cmdline_quote(&flags);

	buf_printf(out, LAUNCHER_RESUME_MARK "%s%s", *text ? " " : "", text);
}

static bool add_shell_inside(const struct shell_command *c, const struct agent_process *proc,
                             struct buf *out)
{
	AUTO(buf_free) struct buf code = { 0 };

	if (!word_in(basename(c->words.items[c->words.count - 1]), CMDLINE_SHELLS))
		return false;
	buf_puts(&code, proc->cli.definition->program);
	add_flags(&proc->argv, &code);
	AUTO(freep) char *shell = shell_command_text(c, 0, c->words.count);
	AUTO(freep) char *quoted = cmdline_quote_words(WORDS(buf_str(&code)));

	buf_printf(out, "%s -ic %s", shell, quoted);
	return true;
}

/* The index of the last word that names the agent and is not a flag's value, or -1. */
static int find_agent(const struct shell_command *c, const struct definition *definition)
{
	for (size_t i = c->words.count; i-- > c->program_at;) {
		struct strv rest = shell_text_tail(&c->words, i);
		bool is_value = i && starts_with(c->words.items[i - 1], "--") &&
		                (word_in(c->words.items[i - 1], definition->syntax.valued) ||
		                 word_in(c->words.items[i - 1], definition->syntax.listed));

		if (!is_value && !strchr(*rest.items, ' ') &&
		    agent_command_parse(&rest, NULL).definition == definition)
			return (int)i;
	}
	return -1;
}

/* Append the command with the agent's arguments rewritten for a resume. From the first expansion or
 * redirection on, the words stay as they were written. */
static void add_rewritten(const struct shell_command *c, size_t agent, struct buf *out)
{
	AUTO(strv_free) struct strv plain = { 0 };
	size_t end = agent + 1;

	while (end < c->words.count && shell_command_is_literal(c, end, end + 1))
		end++;
	if (end < c->words.count && end > agent + 1 && *c->words.items[end - 1] == '-')
		end--;
	for (size_t i = agent; i < end; i++)
		strv_add(&plain, c->words.items[i]);
	AUTO(freep) char *head = shell_command_text(c, 0, agent + 1);
	AUTO(freep) char *rest = shell_command_text(c, end, c->words.count);

	buf_puts(out, head);
	add_flags(&plain, out);
	buf_printf(out, "%s%s", *rest ? " " : "", rest);
}

/* The offset just past the agent's name in code such as that of `sh -c`; else the line's length. */
static size_t find_name_end(const char *line, const char *name)
{
	size_t end = strlen(line);

	for (const char *at = line; (at = strstr(at, name)); at++)
		if (at > line && strchr(" '\"", at[-1]) && strchr(" '\";", at[strlen(name)]))
			end = (size_t)(at - line) + strlen(name);
	return end;
}

/* Commands that only set up the shell are not counted, as they are harmless to repeat. */
static bool has_other_commands(const struct shell_text *text)
{
	size_t count = 0;

	for (size_t i = 0; i < text->count; i++) {
		const char *program = text->commands[i].words.items[text->commands[i].program_at];

		count += program && !word_in(program, "cd clear exit export ulimit umask unset }");
	}
	return count > 1;
}

/* Whether the line has one of the agent's words that a resume leaves out, such as its prompt. */
static bool has_dropped_word(const char *line, const struct agent_process *proc)
{
	AUTO(strv_free) struct strv kept = { 0 };
	size_t program_at = agent_command_parse(&proc->argv, &kept).program_at;

	for (size_t i = program_at + 1; i < proc->argv.count; i++)
		if (!strv_has(&kept, proc->argv.items[i]) && strstr(line, proc->argv.items[i]))
			return true;
	return false;
}

char *resume_hint_from_line(const char *line, const struct agent_process *proc,
                            bool is_shell_inside)
{
	AUTO(shell_text_free) struct shell_text text = shell_text_parse(line);
	AUTO(buf_free) struct buf out = { 0 };
	size_t first = 0, chosen = text.count;
	int agent = -1;

	for (const char *at = line; *at; at++)
		if (iscntrl((uint8_t)*at) && *at != '\n')
			return NULL;
	/* A leading `cd` is left out, because a wake starts the shell in that directory. */
	while (text.is_sequence && first + 1 < text.count &&
	       streq(text.commands[first].words.items[0], "cd"))
		first++;
	if (!text.count || has_other_commands(&text))
		return NULL;
	while (!is_shell_inside && agent < 0 && chosen > first)
		agent = find_agent(&text.commands[--chosen], proc->cli.definition);
	const struct shell_command *c = &text.commands[agent < 0 ? text.count - 1 : chosen];
	size_t skipped = first ? text.commands[first].start : 0;

	line += skipped;
	if (agent < 0 && !is_shell_inside) {
		size_t end = find_name_end(line, proc->cli.definition->program);

		if (has_dropped_word(line, proc))
			return NULL;
		buf_printf(&out, "%.*s" LAUNCHER_RESUME_MARK "%s", (int)end, line, line + end);
	} else {
		buf_add(&out, line, c->start - skipped);
		if (agent >= 0)
			add_rewritten(c, (size_t)agent, &out);
		else if (!add_shell_inside(c, proc, &out))
			return NULL;
		buf_puts(&out, line + c->end - skipped);
	}
	char *hint = xstrdup(buf_str(&out));

	secret_filter_remove(&hint, &(struct strv){ 0 });
	return hint;
}

bool resume_hint_is_bare(const char *line, const struct definition *definition)
{
	AUTO(shell_text_free) struct shell_text text = shell_text_parse(line);

	for (size_t i = 0; i < text.count; i++) {
		const struct shell_command *c = &text.commands[i];
		struct strv rest = shell_text_tail(&c->words, c->program_at);

		if (rest.count && word_in(*rest.items, "ulimit umask"))
			return false;
		if (agent_command_parse(&rest, NULL).definition == definition)
			return true;
	}
	return false;
}

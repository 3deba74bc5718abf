/* `kolu completion`. At each Tab, the scripts that it prints run it again with --line. The answer
 * is a line that names a kind, and then one candidate on each line. Scripts outlive upgrades, so
 * that format never changes. */
#include <ctype.h>

#include "clients/cli/completion/candidates.h"
#include "clients/cli/completion/shell_words.h"
#include "clients/common/output.h"
#include "proto/lib/embed.h"

EMBED(completion_bash, "clients/cli/completion/kolu.bash");
EMBED(completion_zsh, "clients/cli/completion/kolu.zsh");
EMBED(completion_fish, "clients/cli/completion/kolu.fish");

static void complete_flags(struct candidates *o, const struct flag *flags,
                           const struct invocation *in)
{
	for (; flags && flags->name; flags++)
		if (flags->help && (flags->repeats || !flag_value(in, flags->name)))
			candidates_add_flag(o, "--", flags->name, flags->help);
}

/* A usage such as "RE [ID...]" names the words. One in lower case is typed literally. */
static void complete_by_usage(struct candidates *o, char *usage, const struct strv *words)
{
	size_t position = 0;

	for (char *word; position <= words->count && (word = strsep(&usage, " []"));) {
		char *dots = strstr(word, "...");
		bool literal = islower((unsigned char)*word);

		if (!*word || *word == '-')
			continue;
		if (dots)
			*dots = '\0';
		if (position == words->count && literal)
			candidates_add_each(o, word, "|");
		else if (position == words->count)
			candidates_add_values(o, "", word);
		else if (literal && !strstr(word, words->items[position]))
			return;
		else if (dots)
			candidates_add_values(o, "", streq(word, "COMMAND") ? "FILE" : word);
		position++;
	}
}

/* There may be several usages, as in "ls | rm NAME". */
static void complete_positional(struct candidates *o, const struct invocation *in)
{
	AUTO(freep) char *usages = xstrdup(in->command->words.usage);

	for (char *usage = usages, *next; usage; usage = next) {
		if ((next = strstr(usage, " | "))) {
			*next = '\0';
			next += strlen(" | ");
		}
		complete_by_usage(o, usage, &in->words);
	}
}

static void complete_next(const struct argument_parser *p, struct candidates *o)
{
	const struct command *c = p->in->command;
	bool is_flag = !p->flags_over && !p->own_value_pending && *o->word == '-';
	const char *joined = NULL;
	const struct flag *flag = is_flag && o->word[1] ? flag_named_by(c, o->word, &joined) : NULL;

	if (p->pending) {
		candidates_add_values(o, p->pending->name, p->pending->takes);
		return;
	}
	if (flag && flag->takes && joined) {
		o->prefix_len = (size_t)(joined - o->word);
		candidates_add_values(o, flag->name, flag->takes);
		return;
	}
	if (is_flag) {
		complete_flags(o, c ? c->flags : NULL, p->in);
		complete_flags(o, command_common_flags, p->in);
	}
	if (c && streq(c->name, "surface"))
		candidates_add_surface(o, &p->in->words);
	else if (c && !is_flag)
		complete_positional(o, p->in);
	for (size_t i = 0; !c && command_at(i); i++)
		candidates_add(o, command_at(i)->name, command_at(i)->summary);
}

/* words ends in NULL. Mistakes are ignored, but nothing can follow an unknown command. */
static void complete_line(char *const *words, struct candidates *out)
{
	struct argument_parser p = { .in = &out->line };
	struct error ignored;

	for (; words[1]; words++) {
		bool is_command = !out->line.command && !p.pending &&
		                  (p.flags_over || **words != '-' || !(*words)[1]);

		if (arguments_take(&p, *words, &ignored) < 0 && is_command)
			return;
	}
	out->word = *words;
	complete_next(&p, out);
}

static const char *kind_of(const struct candidates *o)
{
	static const char *const KINDS[] = { [COMPLETE_WORDS] = "words",
		                             [COMPLETE_FILES] = "files",
		                             [COMPLETE_DIRECTORIES] = "directories",
		                             [COMPLETE_COMMANDS] = "commands" };

	return o->partial && o->partial == o->texts.count ? "parts" : KINDS[o->kind];
}

/* bash replaces only what follows the kept part of the line, and quotes nothing itself. */
static void add_for_bash(const struct candidates *o, const char *kept_line, struct buf *out)
{
	AUTO(shell_words_free) struct shell_words kept = shell_words_split(kept_line);
	const char *start = kept.words.items[kept.words.count - 1];

	for (size_t i = 0; i < o->texts.count; i++)
		if (starts_with(o->texts.items[i], start)) {
			shell_words_quote(o->texts.items[i] + strlen(start), kept.quote, out);
			buf_byte(out, '\n');
		}
}

static void answer(const char *line, const char *kept_line)
{
	AUTO(shell_words_free) struct shell_words typed = shell_words_split(line);
	AUTO(candidates_free) struct candidates candidates = { 0 };
	AUTO(buf_free) struct buf out = { 0 };

	if (typed.words.count > 1)
		complete_line(typed.words.items + 1, &candidates);
	buf_printf(&out, "%s\n", kind_of(&candidates));
	if (kept_line)
		add_for_bash(&candidates, kept_line, &out);
	for (size_t i = 0; !kept_line && i < candidates.texts.count; i++)
		buf_printf(&out, "%s\t%s\n", candidates.texts.items[i], candidates.hints.items[i]);
	output_write(buf_bytes(&out));
}

static int run(struct invocation *in, struct error *err)
{
	const char *shell = in->words.items[0];
	const char *script = streq(shell, "bash")   ? completion_bash
	                     : streq(shell, "zsh")  ? completion_zsh
	                     : streq(shell, "fish") ? completion_fish
	                                            : NULL;

	if (!script)
		return FAIL(err, ERR_USAGE,
		            "there is completion for bash, zsh and fish, not '%.40s'", shell);
	if (flag_value(in, "line"))
		answer(flag_value(in, "line"), flag_value(in, "kept"));
	else
		output_write(bytes_of(script));
	return 0;
}

COMMAND(completion, GROUP_DAEMONS, 70) = {
	.words = { "SHELL", .min = 1, .max = 1 },
	.summary = "Print the Tab completion for bash, zsh or fish",
	.details = "It completes verbs, flags, values, and the names and ids of terminals.",
	.example = "source <(kolu completion bash)",
	.flags = FLAGS({ .name = "line", .takes = "TEXT" }, { .name = "kept", .takes = "TEXT" }),
	.run = run,
};

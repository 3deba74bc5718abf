/* The scripts are thin: at each Tab they run this verb with --line. Its answer is a line that names
 * a kind, and then a candidate a line. Scripts outlive upgrades, so that never changes. */
#include "clients/cli/completion/offer.h"
#include "clients/cli/completion/typed.h"
#include "clients/common/arguments.h"
#include "clients/common/output.h"
#include "proto/lib/embed.h"

EMBED(completion_bash, "clients/cli/completion/kolu.bash");
EMBED(completion_zsh, "clients/cli/completion/kolu.zsh");
EMBED(completion_fish, "clients/cli/completion/kolu.fish");

static const char *kind_of(const struct offer *o)
{
	switch (o->kind) {
	case OFFER_WORDS:
		return o->parts && o->parts == o->candidates.count ? "parts" : "words";
	case OFFER_FILES:
		return "files";
	case OFFER_DIRECTORIES:
		return "directories";
	case OFFER_COMMANDS:
		return "commands";
	}
	abort();
}

/* bash replaces only what follows the kept part of the line, and quotes nothing itself. */
static void add_for_bash(const struct offer *o, const char *kept_line, struct buf *out)
{
	AUTO(typed_free) struct typed kept = typed_split(kept_line);
	const char *start = kept.words.items[kept.words.count - 1];

	for (size_t i = 0; i < o->candidates.count; i++)
		if (starts_with(o->candidates.items[i], start)) {
			typed_quote(o->candidates.items[i] + strlen(start), kept.quote, out);
			buf_byte(out, '\n');
		}
}

static void answer(const char *line, const char *kept_line)
{
	AUTO(typed_free) struct typed typed = typed_split(line);
	AUTO(offer_free) struct offer offer = { 0 };
	AUTO(buf_free) struct buf out = { 0 };

	if (typed.words.count > 1)
		offer_for_line(typed.words.items + 1, &offer);
	buf_printf(&out, "%s\n", kind_of(&offer));
	if (kept_line)
		add_for_bash(&offer, kept_line, &out);
	for (size_t i = 0; !kept_line && i < offer.candidates.count; i++)
		buf_printf(&out, "%s\t%s\n", offer.candidates.items[i], offer.hints.items[i]);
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

COMMAND(completion) = {
	.name = "completion",
	.order = { GROUP_DAEMONS, 70 },
	.words = { "SHELL", .min = 1, .max = 1 },
	.summary = "Print the Tab completion for bash, zsh or fish",
	.details = "It completes verbs, flags, values, and the names and ids of terminals.",
	.example = "source <(kolu completion bash)",
	.flags = FLAGS({ .name = "line", .takes = "TEXT" }, { .name = "kept", .takes = "TEXT" }),
	.run = run,
};

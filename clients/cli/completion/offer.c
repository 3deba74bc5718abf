#include "clients/cli/completion/offer.h"

#include <ctype.h>

#include "clients/common/arguments.h"
#include "proto/lib/utf8.h"

enum { HINT_MAX = 70 };

void offer_free(struct offer *o)
{
	strv_free(&o->candidates);
	strv_free(&o->hints);
	strv_free(&o->line.given);
	strv_free(&o->line.words);
}

void offer_word(struct offer *o, const char *text, const char *hint)
{
	AUTO(buf_free) struct buf shown = { 0 };
	size_t len = hint ? utf8_whole_length(bytes_of(hint), HINT_MAX) : 0;

	/* A control character would break the answer's lines, or steer the terminal. */
	utf8_printable(&shown, bytes_of(text));
	if (!starts_with(text, o->word + o->lead) || !streq(buf_str(&shown), text))
		return;
	strv_take(&o->candidates, xasprintf("%.*s%s", (int)o->lead, o->word, text));

	shown.len = 0;
	utf8_printable(&shown, (struct bytes){ (const uint8_t *)hint, len });
	strv_take(&o->hints, xasprintf("%s%s", buf_str(&shown), hint && hint[len] ? "…" : ""));
}

void offer_flag(struct offer *o, const char *prefix, const char *name, const char *hint)
{
	AUTO(freep) char *flag = xasprintf("%s%s", prefix, name);

	offer_word(o, flag, hint);
}

void offer_each(struct offer *o, const char *list, const char *separators)
{
	AUTO(freep) char *copy = xstrdup(list);

	for (char *rest = copy, *word; (word = strsep(&rest, separators));)
		if (*word)
			offer_word(o, word, NULL);
}

static void offer_flags(struct offer *o, const struct flag *flags, const struct invocation *in)
{
	for (; flags && flags->name; flags++)
		if (flags->help && (flags->repeats || !flag_value(in, flags->name)))
			offer_flag(o, "--", flags->name, flags->help);
}

/* A usage names the words, as in "RE [ID...]". Those in lower case stand for themselves. */
static void offer_by_usage(struct offer *o, char *usage, const struct strv *words)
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
			offer_each(o, word, "|");
		else if (position == words->count)
			offer_values(o, "", word);
		else if (literal && !strstr(word, words->items[position]))
			return;
		else if (dots)
			offer_values(o, "", streq(word, "COMMAND") ? "FILE" : word);
		position++;
	}
}

/* There may be several usages, as in "ls | rm NAME". */
static void offer_positional(struct offer *o, const struct invocation *in)
{
	AUTO(freep) char *usages = xstrdup(in->command->words.usage);

	for (char *usage = usages, *next; usage; usage = next) {
		if ((next = strstr(usage, " | "))) {
			*next = '\0';
			next += strlen(" | ");
		}
		offer_by_usage(o, usage, &in->words);
	}
}

static void note_flag(const struct flag *flag, const char *text, struct invocation *in)
{
	strv_take(&in->given, xasprintf("%s=%s", flag->name, text ? text : ""));
}

struct progress {
	struct invocation *in;
	const struct flag *awaits_value;
	bool own_flag_awaits_value, flags_over, lost;
};

/* As arguments_parse does, but nothing is an error. */
static void take(struct progress *p, const char *word)
{
	struct invocation *in = p->in;
	bool passes_on = in->command && in->command->own_flag_takes_value;
	const char *joined;

	if (p->awaits_value) {
		note_flag(p->awaits_value, word, in);
		p->awaits_value = NULL;
	} else if (p->own_flag_awaits_value) {
		strv_add(&in->words, word);
		p->own_flag_awaits_value = false;
	} else if (!p->flags_over && streq(word, "--")) {
		p->flags_over = true;
	} else if (!p->flags_over && word[0] == '-' && word[1]) {
		const struct flag *flag = flag_named_by(in->command, word, &joined);

		if (flag && flag->takes && !joined) {
			p->awaits_value = flag;
		} else if (flag) {
			note_flag(flag, joined, in);
		} else if (passes_on) {
			p->own_flag_awaits_value = in->command->own_flag_takes_value(in, word);
			strv_add(&in->words, word);
		}
	} else if (in->command) {
		strv_add(&in->words, word);
		p->flags_over |= in->command->words.end_flags;
	} else {
		in->command = command_find(word);
		p->lost |= !in->command && !streq(word, "help");
	}
}

static void offer_next(struct progress *p, struct offer *o)
{
	const struct command *c = p->in->command;
	bool is_flag = !p->flags_over && !p->own_flag_awaits_value && *o->word == '-';
	const char *joined = NULL;
	const struct flag *flag = is_flag && o->word[1] ? flag_named_by(c, o->word, &joined) : NULL;

	if (p->awaits_value) {
		offer_values(o, p->awaits_value->name, p->awaits_value->takes);
		return;
	}
	if (flag && flag->takes && joined) {
		o->lead = (size_t)(joined - o->word);
		offer_values(o, flag->name, flag->takes);
		return;
	}
	if (is_flag) {
		offer_flags(o, c ? c->flags : NULL, p->in);
		offer_flags(o, command_common_flags, p->in);
	}
	if (c && streq(c->name, "surface"))
		offer_for_surface(o, &p->in->words);
	else if (c && !is_flag)
		offer_positional(o, p->in);
	for (size_t i = 0; !c && command_at(i); i++)
		offer_word(o, command_at(i)->name, command_at(i)->summary);
}

void offer_for_line(char *const *words, struct offer *out)
{
	struct progress p = { .in = &out->line };

	for (; words[1]; words++)
		take(&p, *words);
	out->word = *words;
	if (!p.lost)
		offer_next(&p, out);
}

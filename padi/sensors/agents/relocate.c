#include "padi/sensors/agents/relocate.h"

#include "padi/base/text.h"
#include "padi/sensors/agents/adapter.h"

/* A value may also be JSON in place of a file's name. */
static void add_absolute(struct buf *out, const char *base, const char *path, size_t len)
{
	if (len && !strchr("/~{", *path))
		buf_printf(out, "%s/", base);
	buf_add(out, path, len);
}

/* The value begins `at` bytes into *word. */
static void make_absolute(char **word, size_t at, const char *base, bool has_commas)
{
	struct buf out = { 0 };

	buf_add(&out, *word, at);
	for (const char *path = *word + at;; path++) {
		size_t len = strcspn(path, has_commas ? "," : "");

		add_absolute(&out, base, path, len);
		path += len;
		if (!*path)
			break;
		buf_byte(&out, ',');
	}
	free(*word);
	*word = buf_str(&out);
}

/* If words[i] is a value of one of those flags, where that begins in it; else -1. */
static int find_value(const struct syntax *s, char *const *words, size_t i, const char *flags)
{
	AUTO(freep) char *flag = xstrndup(words[i], strcspn(words[i], "="));
	size_t before = i - 1;

	if (*flag == '-')
		return word_in(flag, flags) && words[i][strlen(flag)] ? (int)strlen(flag) + 1 : -1;
	while (before && *words[before] != '-')
		before--;
	return word_in(words[before], flags) &&
	                       (before == i - 1 || word_in(words[before], s->listed))
	               ? 0
	               : -1;
}

char *agent_named_directory(const struct strv *argv, const char *from)
{
	struct invocation call = adapter_recognise(argv, NULL);

	for (size_t i = call.program_at + 1; call.adapter && i < argv->count; i++) {
		int at = find_value(&call.adapter->syntax, argv->items, i,
		                    call.adapter->syntax.directory);

		if (at >= 0) {
			char *named = xstrdup(argv->items[i] + at);

			make_absolute(&named, 0, from, false);
			return named;
		}
	}
	return NULL;
}

void agent_relocate(struct strv *argv, const char *from, const char *to)
{
	struct invocation call = adapter_recognise(argv, NULL);
	AUTO(freep) char *named = agent_named_directory(argv, from);
	char **words = argv->items;

	if (!call.adapter || *from != '/')
		return;
	const struct syntax *s = &call.adapter->syntax;
	for (size_t i = 0; i <= call.program_at; i++)
		if (*words[i] == '.' || (!i && strchr(words[i], '/')))
			make_absolute(&words[i], 0, from, false);
	for (size_t i = call.program_at + 1; i < argv->count; i++) {
		int at = find_value(s, words, i, s->paths);

		if (at >= 0)
			make_absolute(&words[i], (size_t)at, named ? named : from,
			              s->has_comma_lists);
		at = find_value(s, words, i, s->directory);
		if (at >= 0) {
			AUTO(freep) char *moved = xasprintf("%.*s%s", at, words[i], to);

			text_set(&words[i], moved);
		}
	}
}

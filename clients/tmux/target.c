#include "clients/tmux/target.h"

#include <fnmatch.h>

static const char SIGILS[LEVELS] = { 0, '$', '@', '%' };
static const char *const LEVEL_NAMES[LEVELS] = { "server", "session", "window", "pane" };

enum name_match { MATCH_EXACT, MATCH_START, MATCH_GLOB };

int64_t target_number(const char *text)
{
	size_t digits = strspn(text, "0123456789");

	return digits && digits < 10 && !text[digits] ? strtol(text, NULL, 10) : -1;
}

static bool name_matches(struct node *n, const char *word, enum name_match how)
{
	AUTO(freep) char *name = n->level == LEVEL_WINDOW ? node_window_name(n) : xstrdup(n->name);

	return how == MATCH_EXACT   ? streq(name, word)
	       : how == MATCH_START ? starts_with(name, word)
	                            : fnmatch(word, name, 0) == 0;
}

/* NULL also if several match equally well. */
static struct node *find_by_name(struct node *parent, const char *word, enum name_match loosest)
{
	for (enum name_match how = MATCH_EXACT; how <= loosest; how++) {
		struct node *found = NULL;

		CHILDREN_FOREACH(child, parent) {
			if (!name_matches(child, word, how))
				continue;
			if (found)
				return NULL;
			found = child;
		}
		if (found)
			return found;
	}
	return NULL;
}

/* An id is sought among all of scope's descendants; an index or a name, under its active one. */
static struct node *find_part(struct node *scope, const char *word, enum level level)
{
	struct node *parent = node_at_level(scope, level - 1);
	bool is_exact = *word == '=';

	if (*word == SIGILS[level]) {
		for (struct node *n = scope; n; n = node_walk(scope, n))
			if (n->level == level && n->id == target_number(word + 1))
				return n;
		return NULL;
	}
	word += is_exact;
	CHILDREN_FOREACH(child, parent)
		if (level != LEVEL_SESSION && node_index(child) == target_number(word))
			return child;
	return level == LEVEL_PANE
	               ? NULL
	               : find_by_name(parent, word, is_exact ? MATCH_EXACT : MATCH_GLOB);
}

static struct node *refuse(enum level level, const char *word, struct error *err)
{
	error_set(err, ERR_USAGE, "can't find %s: %.200s", LEVEL_NAMES[level],
	          word + (*word == '=' && level != LEVEL_PANE));
	return NULL;
}

/* One word is first taken for what the command wants, and then for each level above that. */
static struct node *find_word(struct node *root, const char *word, enum level wanted,
                              struct error *err)
{
	enum level first = wanted, last = LEVEL_SESSION;

	for (enum level level = LEVEL_SESSION; level < LEVELS; level++)
		if (*word == SIGILS[level])
			first = last = level;
	for (enum level level = first; level >= last; level--) {
		struct node *found = find_part(root, word, level);

		if (found)
			return found;
	}
	return refuse(first, word, err);
}

static struct node *find_parts(struct node *root, char *target, struct error *err)
{
	char *parts[LEVELS] = { 0 };
	struct node *n = root;

	if (strchr(target, ':'))
		parts[LEVEL_SESSION] = strsep(&target, ":");
	parts[LEVEL_WINDOW] = strsep(&target, ".");
	parts[LEVEL_PANE] = target;
	for (enum level level = LEVEL_SESSION; n && level < LEVELS; level++) {
		if (!parts[level] || !*parts[level])
			continue;
		if (level == LEVEL_WINDOW && !parts[LEVEL_SESSION])
			n = find_word(root, parts[level], level, err);
		else if (!(n = find_part(n, parts[level], level)))
			refuse(level, parts[level], err);
	}
	return n;
}

struct node *target_find(struct node *root, const char *target, enum level level, struct error *err)
{
	AUTO(freep) char *copy = xstrdup(target ? target : "");

	return node_at_level(!*copy || strpbrk(copy, ":.") ? find_parts(root, copy, err)
	                                                   : find_word(root, copy, level, err),
	                     level);
}

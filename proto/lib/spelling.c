#include "proto/lib/spelling.h"

#include <ctype.h>
#include <strings.h>

enum { WORD_MAX = 32, PREFIX_MIN = 3 };

struct spelling spelling_begin(const char *typed)
{
	size_t len = strlen(typed);

	return (struct spelling){ typed, .cost = len < 2 ? 0 : len < 6 ? 2 : 3 };
}

static bool same(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours. */
static size_t count_edits(const char *a, size_t a_len, const char *b, size_t b_len)
{
	size_t d[WORD_MAX + 1][WORD_MAX + 1];

	for (size_t i = 0; i <= a_len; i++) {
		for (size_t j = 0; j <= b_len; j++) {
			if (!i || !j) {
				d[i][j] = i + j;
				continue;
			}
			d[i][j] = MIN(MIN(d[i - 1][j], d[i][j - 1]) + 1,
			              d[i - 1][j - 1] + !same(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
				d[i][j] = MIN(d[i][j], d[i - 2][j - 2] + 1);
		}
	}
	return d[a_len][b_len];
}

void spelling_consider(struct spelling *s, const char *word)
{
	size_t typed_len = strlen(s->typed), len = strlen(word);

	if (typed_len > WORD_MAX || len > WORD_MAX)
		return;
	bool is_prefix = MIN(typed_len, len) >= PREFIX_MIN &&
	                 !strncasecmp(s->typed, word, MIN(typed_len, len));
	size_t edits = count_edits(s->typed, typed_len, word, len);
	size_t cost = is_prefix ? MIN(edits, 1) : edits;

	if (cost >= s->cost)
		return;
	s->best = word;
	s->cost = cost;
}

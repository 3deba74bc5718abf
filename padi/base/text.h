/* text.h: comparing and keeping strings. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/lib/strv.h"

/* Either may be NULL. */
static inline bool same_text(const char *a, const char *b)
{
	return a && b ? streq(a, b) : a == b;
}

static inline bool bytes_start_with(struct bytes text, const char *prefix)
{
	return text.len >= strlen(prefix) && !memcmp(text.ptr, prefix, strlen(prefix));
}

/* Make the owned *field a copy of text. Either may be NULL. Returns whether that changed it. */
bool text_set(char **field, const char *text);

/* Whether word is in a list that spaces separate. The list may be NULL. */
bool word_in(const char *word, const char *list);
/* If path is directory or lies below it, the rest of it, without a leading slash; else NULL. */
const char *path_below(const char *path, const char *directory);

void texts_sort(struct strv *texts);
bool texts_have(const struct strv *sorted, const char *text);

/* Keep at most the last max bytes, from the start of a character. Returns whether any were cut. */
bool buf_keep_tail(struct buf *text, size_t max);

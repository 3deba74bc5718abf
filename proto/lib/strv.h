/* strv.h: an owned list of strings, ended by NULL as exec wants it. Zero-initialised is empty. */
#pragma once
#include "proto/lib/base.h"

struct strv {
	char **items; /* NULL while empty */
	size_t count;
};

/* A borrowed list that ends in NULL, and lasts until the end of the enclosing block. */
#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

void strv_free(struct strv *v);
/* The list takes ownership of text. */
void strv_take(struct strv *v, char *text);
void strv_add(struct strv *v, const char *text);
/* Does nothing if the list has text already. */
void strv_add_once(struct strv *v, const char *text);
/* Append a NULL-terminated list, which may itself be NULL. */
void strv_add_all(struct strv *v, char *const *texts);
struct strv strv_copy(const struct strv *v);
bool strv_has(const struct strv *v, const char *text);
/* The item that follows the first one equal to text, as a value follows its flag; or NULL. */
const char *strv_after(const struct strv *v, const char *text);
void strv_sort(struct strv *v);
/* A binary search. */
bool strv_has_sorted(const struct strv *sorted, const char *text);
bool strv_same(const struct strv *a, const struct strv *b);
/* Whether word is in a space-separated list, which may be NULL. */
bool word_in(const char *word, const char *list);

/* For lists of NAME=VALUE. */
char *env_name_dup(const char *assignment);
const char *env_get(const struct strv *env, const char *name);
void env_set(struct strv *env, const char *name, const char *value);
void env_unset(struct strv *env, const char *name);
/* Set from NAME=VALUE. */
void env_put(struct strv *env, const char *assignment);
/* Whether the assignment's name is among the patterns, which end in NULL. A final '*' in a pattern
 * stands for any ending. */
bool env_matches(const char *assignment, const char *const *patterns);

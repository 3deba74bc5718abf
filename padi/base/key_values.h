/* key_values.h: a struct's stored form as a list of KEY=VALUE. env_get reads one text. */
#pragma once
#include "proto/lib/strv.h"

/* NULL and 0 add nothing. */
void key_values_add(struct strv *fields, const char *key, const char *text);
void key_values_add_int(struct strv *fields, const char *key, int64_t number);
/* One field for each item. */
void key_values_add_all(struct strv *fields, const char *key, const struct strv *items);

/* 0 if the key is absent. */
int64_t key_values_int(const struct strv *fields, const char *key);
/* Every value of the key, in order. The caller frees. */
struct strv key_values_all(const struct strv *fields, const char *key);

/* id.h: terminal ids, which are lower-case UUIDs. */
#pragma once
#include "proto/lib/base.h"

enum { ID_LEN = 36, ID_SIZE = 40 /* with its NUL, padded for fixed layouts */ };
enum { ID_SHORT_LEN = 8 }; /* as listings show an id */

void id_new(char id[static ID_SIZE]);
bool id_valid(struct bytes text);
void id_copy(char to[static ID_SIZE], const char *from);

/* The variable that gives a terminal's programs the secret for their OSC 7577 reports. */
#define RESUME_TOKEN_VARIABLE "OSC7577_TOKEN"
/* Fill out with random characters of A-Za-z0-9_-, and a NUL. size is at most 256. */
void id_new_secret(char *out, size_t size);

/* A random positive number, to tell one sender of input from another. */
int64_t id_new_token(void);

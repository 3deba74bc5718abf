/* ini_file.h: what the config file and the agents' definitions share: reading a file that a user
 * has typed, the types of its values, and the messages about its mistakes. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/lib/strv.h"

enum { INI_FILE_MAX = 256 * KIB, INI_PROBLEMS_MAX = 20 };

#define INI_NOT_TEXT "it is UTF-16, or not text at all; save it as UTF-8"

/* Returns 0 or a negative errno. A pipe is refused, as it could wait for ever. */
int ini_file_read(const char *path, struct buf *out);
/* Why that has failed, for a message. */
const char *ini_file_error(int rc);

/* Append "PATH:LINE: message", safe to print. line is 0 for a problem of the whole file. */
PRINTF(4, 5)
void ini_add_problem(struct strv *problems, const char *path, int line, const char *format, ...);

/* Each fills the zeroed *out and returns NULL, or returns a description of the valid values. */
const char *ini_parse_boolean(const char *text, bool *out);
const char *ini_parse_words(const char *text, struct strv *out);
/* Words that are valid function names in every shell. */
const char *ini_parse_programs(const char *text, struct strv *out);

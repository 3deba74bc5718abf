/* env_file.h: the values of a terminal's --env variables, in the file env/ID. They are often
 * secrets, so they stay out of the database and its backups. Every call blocks. */
#pragma once
#include "proto/lib/error.h"
#include "proto/lib/strv.h"

/* The caller frees. An id of "" gives the folder. */
char *env_file_path(const char *id);

/* env is a list of NAME=VALUE. It is on the disk on return. An equal file is not rewritten. */
int env_file_write(const char *id, const struct strv *env, struct error *err);
/* Append each NAME=VALUE. Fails, with nothing appended, if the file is missing, unreadable, damaged
 * or newer. */
int env_file_read(const char *id, struct strv *env, struct error *err);
/* Also removes any draft that a killed padi left. A missing file is not a failure. */
int env_file_remove(const char *id, struct error *err);

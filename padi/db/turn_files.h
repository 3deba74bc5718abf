/* turn_files.h: the folder in which a terminal's turns are kept: turns/ID in the machine folder.
 * padi/turns says what is in it. */
#pragma once
#include "proto/lib/error.h"
#include "proto/lib/strv.h"

/* The path of a file in that folder, or of the folder if name is "". The caller frees. */
char *turn_files_path(const char *id, const char *name);

/* These block. */

/* Append the id of each terminal that has a folder. */
void turn_files_list_ids(struct strv *ids);
/* Replace a file, durably. The folder is made if need be. */
int turn_files_write(const char *id, const char *name, struct bytes content, struct error *err);
int turn_files_remove(const char *id, struct error *err);

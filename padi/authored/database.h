/* authored/database.h: records to and from SQLite. Every call blocks, and one thread at a time may
 * use a database. */
#pragma once
#include "padi/authored/record.h"
#include "proto/base/error.h"

struct database;

/* Calls found for each record, which it may move. Fails as schema_open does. */
struct database *database_open(const char *path, void (*found)(struct record *r),
                               struct error *err);
void database_close(struct database *db);

int database_save(struct database *db, const struct record *r, struct error *err);
int database_delete(struct database *db, const char *id, struct error *err);
/* Wait until what was written is on the disk. A save or a delete alone does not. */
int database_sync(struct database *db, struct error *err);

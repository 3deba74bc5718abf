/* authored/database.h: records to and from SQLite. Every call blocks, and one thread at a time may
 * use a database. */
#pragma once
#include "padi/authored/record.h"
#include "proto/base/error.h"

struct database;

/* Calls found, unless that is NULL, for each record, which it may move. Fails as schema_open does.
 */
struct database *database_open(const char *path, void (*found)(struct record *r),
                               struct error *err);
/* Both are harmless on NULL. The second is as schema_abandon. */
void database_close(struct database *db);
void database_abandon(struct database *db);

/* All the records of a file that is not open. Returns and fails as schema_read does. */
int database_read(const char *path, struct records *out, struct error *err);
/* Append the bytes of a database that holds just these. */
int database_serialize(const struct records *records, struct buf *image, struct error *err);

int database_save(struct database *db, const struct record *r, struct error *err);
int database_delete(struct database *db, const char *id, struct error *err);
/* Delete the old and save the new, all or nothing. */
int database_replace(struct database *db, const struct records *old, const struct records *new,
                     struct error *err);
/* Wait until what was written is on the disk. A save or a delete alone does not. */
int database_sync(struct database *db, struct error *err);

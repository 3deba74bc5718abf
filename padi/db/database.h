/* database.h: records to and from SQLite. Every call blocks, and one thread at a time may
 * use a database. */
#pragma once
#include "padi/db/record.h"
#include "proto/lib/error.h"

struct database;

/* From this version on, the values of --env are not stored: a record is read with their names in
 * lost_env, for padi/db/env_file.h to fill. Those of an earlier file are read, but no call
 * writes them. */
enum { DATABASE_WITHOUT_VALUES = 3 };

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
/* Likewise a file of that version, which is not open and whose records are kept and removed. It
 * stays at its version. The children of those removed pass to their grandparents. */
int database_serialize_without(const char *path, int version, const struct records *kept,
                               const struct records *removed, struct buf *image, struct error *err);

/* False if that cannot be told. */
bool database_lacks(struct database *db, const char *id);
/* Append the ids of the terminals that were found without a record. */
int database_list_adopted(struct database *db, struct strv *ids, struct error *err);
int database_save(struct database *db, const struct record *r, struct error *err);
int database_delete(struct database *db, const char *id, struct error *err);
/* Delete the old and save the new, all or nothing. */
int database_replace(struct database *db, const struct records *old, const struct records *new,
                     struct error *err);
/* As schema_sync and schema_compact. */
int database_sync(struct database *db, struct error *err);
int database_compact(struct database *db, struct error *err);

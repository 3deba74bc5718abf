/* record_table.h: the schema of padi.db, and records to and from its one table, `terminals`.
 * Every call blocks, and fails as those of proto/lib/sql.h do. */
#pragma once
#include "padi/db/record.h"
#include "proto/lib/sql.h"

extern const struct sql_schema record_table_schema;

/* The first version that stores only the names of the --env variables. A record is read with the
 * names in lost_env, for env_file.h to fill in. Values in an older file are read, never written. */
enum { RECORD_TABLE_WITHOUT_ENV = 3 };

int record_table_save(const struct sql *db, const struct record *r, struct error *err);
int record_table_delete(const struct sql *db, const char *id, struct error *err);
/* Delete the old records and save the new, in one transaction. */
int record_table_replace(const struct sql *db, const struct records *old, const struct records *new,
                         struct error *err);

/* Append the records of a file that is not open. Returns and fails as safe_open_copy does. */
int record_table_read(const char *path, struct records *out, struct error *err);
/* Append the bytes of a new database file that holds these records. */
int record_table_serialize(const struct records *records, struct buf *image, struct error *err);
/* Append the bytes of the file at path, at the version that it has, but without the removed records
 * and without the kept ones' values of --env. Orphaned children pass to their grandparents. */
int record_table_serialize_without(const char *path, int version, const struct records *kept,
                                   const struct records *removed, struct buf *image,
                                   struct error *err);

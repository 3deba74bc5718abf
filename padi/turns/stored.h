/* stored.h: the form of every file in a terminal's folder of turns: one zstd frame, with a
 * checksum, that holds one MessagePack map with a `version`. Calls that take an id block. */
#pragma once
#include "proto/lib/error.h"
#include "proto/wire/pack.h"
#include "proto/wire/value.h"

/* Zero-initialised is empty. */
struct stored {
	struct buf content;
	msgpack_unpacked room;
	value *map;
};
void stored_free(struct stored *s);

/* Add the version to *map, and append the file's bytes. */
void stored_encode(struct pack *map, struct buf *file);
/* Returns 0, -EBADMSG if it is damaged, or -EPROTONOSUPPORT if a newer kolu has written it. */
int stored_decode(struct bytes file, struct stored *out);

int stored_write(const char *id, const char *name, struct pack *map, struct error *err);
/* Returns 0 or a negative errno, and then *err says more. */
int stored_read(const char *id, const char *name, struct stored *out, struct error *err);

/* A number that sums of a few cannot overflow with; 0 if it is absent or out of that range. */
int64_t stored_count(value *map, const char *key);

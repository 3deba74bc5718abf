/* pack.h: write one MessagePack map without counting its entries first.
 *
 * Zero-initialised is an open, empty map. Each call adds a value to the innermost open container:
 * under key in a map, with key NULL in a list. */
#pragma once
#include <msgpack.h>

#include "proto/lib/buf.h"
#include "proto/lib/exit_info.h"
#include "proto/lib/strv.h"

struct pack {
	struct buf out;
	unsigned depth;
	struct {
		size_t at;
		uint32_t count;
	} open[8];
};

void pack_free(struct pack *p);
/* Close all that is open. The bytes borrow from *p. Further values go into the outermost map. */
struct bytes pack_finish(struct pack *p);

void pack_map(struct pack *p, const char *key);
void pack_list(struct pack *p, const char *key);
void pack_end(struct pack *p);

void pack_nil(struct pack *p, const char *key);
void pack_bool(struct pack *p, const char *key, bool value);
void pack_int(struct pack *p, const char *key, int64_t value);
/* A negative count is unknown, and becomes nil. */
void pack_count(struct pack *p, const char *key, int64_t count);
/* Text for people: always a str, with malformed UTF-8 replaced. A NULL string is nil. */
void pack_text(struct pack *p, const char *key, struct bytes text);
void pack_str(struct pack *p, const char *key, const char *text);
/* Strings for the system (paths, arguments), unchanged: a str if UTF-8, else a bin. */
void pack_exact(struct pack *p, const char *key, const char *text);
void pack_strv(struct pack *p, const char *key, const struct strv *v);
void pack_bin(struct pack *p, const char *key, struct bytes data);
/* A value that was received. NULL adds nothing. */
void pack_value(struct pack *p, const char *key, const msgpack_object *value);
/* {code}, {signal} or {unknown:true}. EXIT_NONE adds nothing. */
void pack_exit(struct pack *p, const char *key, struct exit_info exit_info);

/* msgpack-c's packer, appending to out. */
msgpack_packer pack_into(struct buf *out);

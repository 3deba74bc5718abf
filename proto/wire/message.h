/* message.h: MessagePack-RPC messages, to and from bytes. The one parameter is a map. */
#pragma once
#include "proto/lib/error.h"
#include "proto/wire/pack.h"
#include "proto/wire/scan.h"
#include "proto/wire/value.h"

enum {
	WIRE_VERSION = 1,
	WIRE_REVISION = 1, /* raised by a release that adds an argument with a `revision` */
	WIRE_REQUEST_MAX = 8 * MIB,
	WIRE_REQUEST_VALUES_MAX = 1 << 18,
	WIRE_REPLY_MAX = 256 * MIB,
	WIRE_REPLY_VALUES_MAX = 1 << 22,
};

enum message_type { MESSAGE_REQUEST, MESSAGE_RESPONSE, MESSAGE_NOTIFICATION };

/* Zero-initialised is empty. The values live until message_free. */
struct message {
	enum message_type type;
	uint32_t id;
	value *method; /* NULL in a response */
	value *body;   /* the parameter or the result; may be NULL */
	value *error;  /* NULL unless the request failed */
	size_t size;
	msgpack_zone *zone;
};

void message_free(struct message *m);
/* Whether m is a response that failed, and if so why. */
bool message_failed(const struct message *m, struct error *err);

/* Bytes received and not yet taken as messages. */
struct message_reader {
	struct buf data;
	size_t taken;
	struct scan scan;
};

/* A server's limits on the size of a message are lower than a client's. */
struct message_reader message_reader_new(bool server);
void message_reader_free(struct message_reader *in);
/* Room for n more bytes; the caller advances data.len. */
uint8_t *message_reader_reserve(struct message_reader *in, size_t n);
/* Returns 0, -EAGAIN, or another negative errno after which the stream is useless. */
int message_reader_next(struct message_reader *in, struct message *out);

/* These append one message to out. A NULL pack is an empty map. */
void message_request(struct buf *out, uint32_t id, const char *method, struct pack *params);
void message_notification(struct buf *out, const char *method, struct pack *params);
void message_result(struct buf *out, uint32_t id, struct pack *result);
/* The error is a map of kind, message and the fields of details, to which those two are added. */
void message_error(struct buf *out, uint32_t id, const struct error *err, struct pack *details);

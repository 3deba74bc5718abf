/* resource.h: state that can be read by name and followed: a cell, which is one value, or a
 * collection, which has a value for each key. */
#pragma once
#include "clients/common/rpc.h"
#include "proto/wire/json.h"

/* Each reader returns the caller's JSON, or NULL with *err. */
struct resource {
	const char *name;
	const char *summary;
	/* A cell's value, or a collection's keys. */
	json_t *(*read)(struct rpc_client *padi, struct error *err);
	/* Of a collection only. A missing key is JSON's null. */
	json_t *(*read_item)(struct rpc_client *padi, const char *key, struct error *err);
	const char *item_summary;
	bool of_daemons; /* it changes with the daemons, and not with the terminals */
};

/* Ends at a row without a name. */
extern const struct resource resources[];
/* NULL if there is none. */
const struct resource *resource_find(const char *name);

/* A resource, or one item of it. */
struct address {
	const struct resource *resource;
	char *key; /* owned; NULL for a cell, and for a collection's keys */
};
void address_free(struct address *a);
/* Whether uri, such as surface://collections/terminals/ID, is an address. */
bool address_parse(const char *uri, struct address *out);
/* The caller frees. */
char *resource_uri(const struct resource *r);

json_t *resource_read(struct rpc_client *padi, const struct address *a, struct error *err);

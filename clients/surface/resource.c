#include "clients/surface/resource.h"

#include <inttypes.h>

#include "proto/lib/url.h"

/* The one kaval of a padi, whichever host that is on. */
static const char KAVAL_KEY[] = "local";

static json_t *ask(struct rpc_client *padi, enum verb_id verb, struct pack *args, struct error *err)
{
	AUTO(message_free) struct message reply = { 0 };

	if (rpc_call(padi, verb, args, RPC_ANSWER_MS, &reply, err) < 0)
		return NULL;
	return json_from_value(reply.body);
}

static json_t *read_terminal_ids(struct rpc_client *padi, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(message_free) struct message reply = { 0 };

	pack_bool(&args, "brief", true);
	if (rpc_call(padi, VERB_LIST, &args, RPC_ANSWER_MS, &reply, err) < 0)
		return NULL;
	value *terminals = value_get(reply.body, "terminals");
	json_t *ids = json_array();
	for (size_t i = 0; i < value_count(terminals); i++)
		json_array_append_new(ids,
		                      json_from_value(value_get(value_at(terminals, i), "id")));
	return ids;
}

/* A terminal that is no longer among the keys counts as missing, even if padi has its record. */
static json_t *read_terminal(struct rpc_client *padi, const char *key, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };

	pack_exact(&args, "id", key);
	AUTO(json_decrefp) json_t *record = ask(padi, VERB_GET, &args, err);
	if (!record)
		return err->kind == ERR_UNKNOWN_TERMINAL ? json_null() : NULL;
	if (!json_has(record, "state", "exited"))
		return json_incref(record);
	AUTO(json_decrefp) json_t *ids = read_terminal_ids(padi, err);
	for (size_t i = 0; i < json_array_size(ids); i++)
		if (json_equal(json_object_get(record, "id"), json_array_get(ids, i)))
			return json_incref(record);
	return ids ? json_null() : NULL;
}

static json_t *read_urgency(struct rpc_client *padi, struct error *err)
{
	return ask(padi, VERB_URGENCY, NULL, err);
}

static json_t *read_kaval_keys(struct rpc_client *padi, struct error *err)
{
	return rpc_open(padi, err) < 0 ? NULL : json_pack("[s]", KAVAL_KEY);
}

static json_t *read_kaval(struct rpc_client *padi, const char *key, struct error *err)
{
	json_t *kaval = ask(padi, VERB_KAVAL, NULL, err);

	if (!kaval || streq(key, KAVAL_KEY))
		return kaval;
	json_decref(kaval);
	return json_null();
}

static json_t *read_status(struct rpc_client *padi, struct error *err)
{
	AUTO(json_decrefp) json_t *status = ask(padi, VERB_STATUS, NULL, err);

	return !status ? NULL
	               : json_pack("{s:{s:O?, s:O?}}", "expectedKaval", "version",
	                           json_object_get(status, "version"), "build",
	                           json_object_get(status, "build"));
}

static json_t *read_identity(struct rpc_client *padi, struct error *err)
{
	static const char *const COPIED[] = { "startedAt", "version", "build", "pid", "stateRoot" };
	AUTO(json_decrefp) json_t *status = ask(padi, VERB_STATUS, NULL, err);

	if (!status)
		return NULL;
	/* A build is named by a hash of its sources, not by a commit. */
	json_t *identity = json_pack(
	        "{s:n, s:o}", "commit", "surfaceVersion",
	        json_sprintf("%" PRId64,
	                     (int64_t)json_integer_value(json_object_get(status, "wire"))));
	for (size_t i = 0; i < COUNT(COPIED); i++)
		json_object_set(identity, COPIED[i], json_object_get(status, COPIED[i]));
	return identity;
}

const struct resource resources[] = {
	{ .name = "terminals",
	  .summary = "The ids of the terminals",
	  .read = read_terminal_ids,
	  .item_summary = "A terminal's state, directory, branch, pull request, ports and agent",
	  .read_item = read_terminal },
	{ .name = "urgency",
	  .summary = "The terminals whose agents need an answer, have finished, or are at work",
	  .read = read_urgency },
	{ .name = "daemonStatus",
	  .summary = "The keys of the daemons that hold terminals",
	  .read = read_kaval_keys,
	  .item_summary =
	          "The state of the daemon that holds the terminals; healthy is \"connected\"",
	  .read_item = read_kaval,
	  .of_daemons = true },
	{ .name = "status",
	  .summary = "The build that the daemon which holds the terminals should be of",
	  .read = read_status,
	  .of_daemons = true },
	{ .name = "identity",
	  .summary = "The version, build and start time of the daemon that answers",
	  .read = read_identity,
	  .of_daemons = true },
	{ 0 },
};

const struct resource *resource_find(const char *name)
{
	const struct resource *r = resources;

	while (r->name && !streq(r->name, name))
		r++;
	return r->name ? r : NULL;
}

char *resource_uri(const struct resource *r)
{
	return xasprintf("surface://%s/%s", r->read_item ? "collections" : "cells", r->name);
}

void address_free(struct address *a)
{
	free(a->key);
	a->key = NULL;
}

bool address_parse(const char *uri, struct address *out)
{
	for (const struct resource *r = resources; r->name; r++) {
		AUTO(freep) char *own = resource_uri(r);

		if (!starts_with(uri, own))
			continue;
		const char *rest = uri + strlen(own);
		*out = (struct address){ r, r->read_item && *rest == '/' ? url_unescape(rest + 1)
			                                                 : NULL };
		if (!*rest || out->key)
			return true;
	}
	return false;
}

json_t *resource_read(struct rpc_client *padi, const struct address *a, struct error *err)
{
	return a->key ? a->resource->read_item(padi, a->key, err) : a->resource->read(padi, err);
}

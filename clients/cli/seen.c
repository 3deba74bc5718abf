#include "clients/cli/seen.h"

int seen_mark(struct rpc_client *padi, const char *id, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };

	pack_exact(&args, "id", id);
	pack_bool(&args, "seen", true);
	return rpc_call(padi, VERB_SET_INTERFACE, &args, RPC_ANSWER_MS, NULL, err);
}

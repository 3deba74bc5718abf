/* seen.h: tell padi that a person has looked at a terminal, which ends its `attention`. */
#pragma once
#include "clients/common/rpc.h"

int seen_mark(struct rpc_client *padi, const char *id, struct error *err);

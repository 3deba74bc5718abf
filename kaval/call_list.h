/* call_list.h: calls that wait for an event, and then get an empty reply. A list is a pointer to
 * its first call, or NULL, and calls are linked through call->data. */
#pragma once
#include "proto/verbs/server.h"

/* Also frees the calls of clients that have left, which would pile up on a silent terminal. */
void call_list_add(struct call **list, struct call *call);
/* Move all the calls of one list to the end of another. */
void call_list_move(struct call **from, struct call **to);
void call_list_reply(struct call **list);

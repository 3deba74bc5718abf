/* parked.h: calls that wait for something, and then get an empty answer. A list is a pointer to its
 * first call, or NULL, and each is linked to the next by call->data. */
#pragma once
#include "proto/verbs/server.h"

/* Also answers the calls of clients that have left, so that a silent terminal collects none. */
void parked_add(struct call **list, struct call *call);
/* Move all the calls of one list to the end of another. */
void parked_move(struct call **from, struct call **to);
void parked_answer(struct call **list);

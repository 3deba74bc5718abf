#include "kaval/call_list.h"

static struct call **end_of(struct call **list)
{
	while (*list) {
		struct call *old = *list;

		if (old->client) {
			list = (struct call **)&old->data;
		} else {
			*list = old->data;
			call_reply(old, NULL);
		}
	}
	return list;
}

void call_list_add(struct call **list, struct call *call)
{
	call->data = NULL;
	*end_of(list) = call;
}

void call_list_move(struct call **from, struct call **to)
{
	*end_of(to) = *from;
	*from = NULL;
}

void call_list_reply(struct call **list)
{
	while (*list) {
		struct call *call = *list;

		*list = call->data;
		call_reply(call, NULL);
	}
}

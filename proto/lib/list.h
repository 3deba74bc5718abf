/* list.h: <sys/queue.h>, plus the TAILQ_FOREACH_SAFE that glibc lacks. */
#pragma once
#include <sys/queue.h>

#ifndef TAILQ_FOREACH_SAFE
#define TAILQ_FOREACH_SAFE(item, head, field, next)                                                \
	for ((item) = TAILQ_FIRST(head); (item) && ((next) = TAILQ_NEXT(item, field), 1);          \
	     (item) = (next))
#endif

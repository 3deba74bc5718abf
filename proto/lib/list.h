/* list.h: the tail queues of <sys/queue.h>, with the removal-proof loop that glibc's lacks. */
#pragma once
#include <sys/queue.h>

#ifndef TAILQ_FOREACH_SAFE
#define TAILQ_FOREACH_SAFE(item, head, field, next)                                                \
	for ((item) = TAILQ_FIRST(head); (item) && ((next) = TAILQ_NEXT(item, field), 1);          \
	     (item) = (next))
#endif

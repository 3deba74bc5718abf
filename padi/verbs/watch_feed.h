/* watch/feeds.h: the two feeds' verbs, and the life of a feed: it starts with its first reader, and
 * runs on for a while after its last, so that one can come back and have missed nothing. */
#pragma once

/* After the queues are loaded. */
void feeds_start(void);

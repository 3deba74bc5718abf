/* disk_warning.h: tells the user what is wrong with padi's files right now. Each topic has at most
 * one line, in memory, until the problem is over. Any thread may call these. */
#pragma once
#include "proto/lib/buf.h"

enum warning_topic {
	WARNING_RECORDS,
	WARNING_INTENTS,
	WARNING_SCREENS,
	WARNING_LOG,
	WARNING_BACKUPS,
	WARNING_PURGE,
	WARNING_WATCHES,
	WARNING_BRAIN,
	WARNING_TURNS,
	WARNING_TOPICS,
};

/* The text says what happens next, or what to do. It is logged if the topic had no warning. */
void disk_warning_set(enum warning_topic topic, const char *format, ...) PRINTF(2, 3);
void disk_warning_clear(enum warning_topic topic);
/* Append a line for each warning. */
void disk_warning_list(struct buf *out);

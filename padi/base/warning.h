/* base/warning.h: what is wrong with padi's files just now, for the user to see. Each topic has one
 * line at most, which says what happens next or what to do. Any thread may call these. */
#pragma once
#include "proto/lib/buf.h"

enum warning_topic {
	WARNING_RECORDS,
	WARNING_INTENTS,
	WARNING_SCREENS,
	WARNING_BACKUPS,
	WARNING_PURGE,
	WARNING_WATCHES,
	WARNING_BRAIN,
	WARNING_TOPICS,
};

/* It is logged when the topic had none. */
void warning_set(enum warning_topic topic, const char *format, ...) PRINTF(2, 3);
void warning_clear(enum warning_topic topic);
/* Append each, with a newline. */
void warning_list(struct buf *out);

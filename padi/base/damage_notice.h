/* damage_notice.h: tells the user of past damage that padi has dealt with. A notice is a one-line
 * file in the machine folder, so it survives a restart. `kolu ls` shows it for a day, and `kolu
 * doctor` until the file is removed. Any thread may call these. */
#pragma once
#include "proto/lib/buf.h"

enum notice_kind {
	NOTICE_RECORDS,   /* some records may have been lost */
	NOTICE_REWRITTEN, /* a file was written anew from memory, and nothing was lost */
	NOTICE_SCREENS,
	NOTICE_WATCHES,
	NOTICE_BRAIN,
	NOTICE_TURNS,
	NOTICE_KINDS,
};

/* The caller frees. */
char *damage_notice_path(enum notice_kind kind);

/* These three block, and return 0 or a negative errno. A notice replaces the last one of its kind,
 * and is shown even if its file cannot be written. */
int damage_notice_post(enum notice_kind kind, const char *text);
int damage_notice_remove(enum notice_kind kind);
void damage_notice_load_all(void);

/* Report that this file is gone from the machine folder. If it was a notice, stop showing it. */
void damage_notice_forget(const char *file_name);
/* Append a line for each notice of the last day. */
void damage_notice_list(struct buf *out);

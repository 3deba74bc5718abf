/* base/notice.h: damage that padi has dealt with, and that the user must still hear of. A notice is
 * a line in a file of the machine folder, so that it outlasts padi. It is among padi's warnings for
 * a day, and among doctor's findings until the file is removed. Any thread may call these. */
#pragma once
#include "proto/lib/buf.h"

enum notice_kind {
	NOTICE_RECORDS,   /* some records may have been lost */
	NOTICE_REWRITTEN, /* a file was written anew from memory, and nothing was lost */
	NOTICE_SCREENS,
	NOTICE_WATCHES,
	NOTICE_BRAIN,
	NOTICE_KINDS,
};

/* The caller frees. */
char *notice_path(const char *machine_folder, enum notice_kind kind);

/* These three block. A notice replaces the last of its kind, and is shown even if it cannot be
 * written. Returns 0 or a negative errno. */
int notice_post(const char *machine_folder, enum notice_kind kind, const char *text);
int notice_remove(const char *machine_folder, enum notice_kind kind);
void notice_load_all(const char *machine_folder);

/* A file of that name has left the machine folder. If it was a notice, stop showing it. */
void notice_forget(const char *file_name);
/* Append each that is recent, with a newline. */
void notice_list(const char *machine_folder, struct buf *out);

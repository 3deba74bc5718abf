/* sensors/agents/jsonl.h: other programs' JSON files, in whatever state they are. These calls wait
 * for the disk. */
#pragma once
#include <sys/types.h>

#include "padi/base/json.h"
#include "proto/lib/base.h"

/* A longer row is passed over, and so is all but this much of a backlog. */
enum { JSONL_WINDOW = 8 * MIB };

/* Where the last reading stopped. Zero-initialised is before any file. */
struct jsonl {
	dev_t device;
	ino_t inode;
	off_t offset;
	uint64_t digest; /* of the bytes just before it */
	bool mid_row;
};

/* row is borrowed. It is NULL when the file has been cut or replaced: its rows start again. */
typedef void jsonl_row(void *context, const json_t *row);

/* Pass on each whole object that is new. Returns 0 or a negative errno. */
int jsonl_follow(struct jsonl *at, const char *path, jsonl_row *each, void *context);
/* Pass on the objects that end at or before an offset. */
void jsonl_read_until(const char *path, off_t end, jsonl_row *each, void *context);
/* The object on a file's first line, or NULL. */
json_t *jsonl_first(const char *path);
/* The object that a file holds, or NULL. */
json_t *jsonl_whole(const char *path);
/* Malformed UTF-8 and halves of surrogate pairs, which JavaScript writes, become U+FFFD. */
json_t *jsonl_parse(struct bytes text);

/* jsonl.h: read other programs' JSON files, even half-written or malformed. Every call blocks. */
#pragma once
#include <sys/types.h>

#include "padi/base/json_get.h"
#include "proto/lib/base.h"

/* At most this much is read at a time. Earlier rows, and any longer row, are skipped. */
enum { JSONL_WINDOW = 8 * MIB };
/* A file that is one value is not read if it is larger. */
enum { JSONL_WHOLE_MAX = 32 * MIB };

/* Where the last read stopped. Zero-initialised is the start of any file. */
struct jsonl {
	dev_t device;
	ino_t inode;
	off_t offset;
	uint64_t hash; /* of the bytes just before offset, to notice a rewrite */
	bool mid_row;
};

/* row is borrowed. NULL means that the file was truncated or replaced, and its rows start again. */
typedef void jsonl_row(void *context, const json_t *row);

/* Pass on each complete new object. */
void jsonl_follow(struct jsonl *at, const char *path, jsonl_row *each, void *context);
/* Pass on the objects that end at or before an offset. */
void jsonl_read_until(const char *path, off_t end, jsonl_row *each, void *context);
/* The object on a file's first line, or NULL. */
json_t *jsonl_first(const char *path);
/* The whole file as one JSON value, or NULL. */
json_t *jsonl_whole(const char *path);
/* Malformed UTF-8 and halves of surrogate pairs, which JavaScript writes, become U+FFFD. */
json_t *jsonl_parse(struct bytes text);
